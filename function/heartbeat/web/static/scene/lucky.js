// Lucky's state machine. Pure: time comes in as seconds, and nothing here draws.
//
//   sitting <-> following -> fetching -> sniffing -> returning -> sitting

import { NEWSPAPER_SPOT } from "./floor.js";
import { beside, distance, route, walk } from "./routes.js";

const SNIFF_SECONDS = 3;
const COOLDOWN_SECONDS = 60;
const SHOWS_PAPER_SECONDS = 8;
// He sets his pace by the distance, so that a trip takes 8.5 to 11 seconds from anywhere.
const LEG_SECONDS = { least: 2.75, most: 4 };
const RUNNING_SPEED = 60;
const TOP_SPEED = 140; // Or he would jump when Flint's free side changes at the last moment.
const FOLLOWING_SPEED = 48;
const HEEL_DISTANCE = 18;

export function newLucky(flintAt) {
  return {
    state: "sitting",
    at: beside(flintAt),
    heading: { x: -1, y: 0 },
    secondsLeft: 0, // Of this part of the trip.
    sinceTrip: Infinity,
    lastBeat: null,
    broughtPaper: false,
  };
}

export const isOnTrip = ({ state }) => state !== "sitting" && state !== "following";

export const hasPaper = (lucky) =>
  lucky.state === "returning" || (lucky.broughtPaper && lucky.sinceTrip < SHOWS_PAPER_SECONDS);

/**
 * Lucky, `seconds` later. `world` is { flint: { at, walking, working }, meeting, beat },
 * where `beat` names the heartbeat that is recent, or is null.
 */
export function stepLucky(lucky, world, seconds) {
  if (isOnTrip(lucky)) {
    // A heartbeat that comes during a trip is served by that trip.
    const busy = { ...lucky, lastBeat: world.beat ?? lucky.lastBeat };
    return world.meeting ? endTrip(busy) : travel(busy, world, seconds);
  }
  const rested = { ...follow(lucky, world.flint, seconds), sinceTrip: lucky.sinceTrip + seconds };
  if (!mayFetch(rested, world)) return rested;
  return startLeg({ ...rested, lastBeat: world.beat, broughtPaper: false }, "fetching", world);
}

function mayFetch(lucky, { beat, meeting, flint }) {
  const isNews = beat !== null && beat !== lucky.lastBeat;
  return isNews && !meeting && !flint.working && lucky.sinceTrip >= COOLDOWN_SECONDS;
}

function follow(lucky, flint, seconds) {
  const reach = FOLLOWING_SPEED * seconds;
  if (flint.walking) {
    const slack = Math.max(0, distance(lucky.at, flint.at) - HEEL_DISTANCE);
    return { ...walk(lucky, flint.at, Math.min(reach, slack)), state: "following" };
  }
  const place = beside(flint.at);
  const moved = walk(lucky, place, reach);
  return { ...moved, state: distance(moved.at, place) < 0.5 ? "sitting" : "following" };
}

const goalOf = (state, world) => (state === "fetching" ? NEWSPAPER_SPOT : beside(world.flint.at));

function startLeg(lucky, state, world) {
  const seconds = route(lucky.at, goalOf(state, world)).length / RUNNING_SPEED;
  const secondsLeft = Math.min(Math.max(seconds, LEG_SECONDS.least), LEG_SECONDS.most);
  return { ...lucky, state, secondsLeft };
}

function travel(lucky, world, seconds) {
  const spent = Math.min(seconds, lucky.secondsLeft);
  const moved = lucky.state === "sniffing" ? lucky : run(lucky, goalOf(lucky.state, world), spent);
  if (spent < lucky.secondsLeft) return { ...moved, secondsLeft: lucky.secondsLeft - spent };
  // What is left of a long frame goes to the next part, or slow frames would stretch the trip.
  return stepLucky(nextPart(moved, world), world, seconds - spent);
}

function run(lucky, goal, seconds) {
  const speed = route(lucky.at, goal).length / lucky.secondsLeft;
  return walk(lucky, goal, Math.min(speed, TOP_SPEED) * seconds);
}

function nextPart(lucky, world) {
  if (lucky.state === "sniffing") return startLeg(lucky, "returning", world);
  if (lucky.state === "returning") return endTrip({ ...lucky, broughtPaper: true });
  return { ...lucky, at: NEWSPAPER_SPOT, state: "sniffing", secondsLeft: SNIFF_SECONDS };
}

const endTrip = (lucky) => ({ ...lucky, state: "following", secondsLeft: 0, sinceTrip: 0 });
