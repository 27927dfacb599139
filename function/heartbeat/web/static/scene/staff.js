// Where the agents are and where they are going. Pure.

import { COFFEE_SPOT, MEETING_PLACES, PODS, WINDOW_SPOT } from "./floor.js";
import { distance, walk } from "./routes.js";

const WALKING_SPEED = 36;
// Flint, when idle, gets up now and then. The times are seconds into each round.
const ROUND_SECONDS = 180;
const STROLLS = [
  { from: 40, to: 70, place: COFFEE_SPOT },
  { from: 130, to: 155, place: WINDOW_SPOT },
];

/** The agents that have a pod, `seconds` later. Flint is first. A null `clock` means no strolls. */
export function stepStaff(staff, { agents, meetingActive }, seconds, clock) {
  return agents.slice(0, PODS.length).map((agent, index) => {
    const pod = PODS[index];
    const working = agent.status === "working";
    const stroll = index === 0 && !working && clock !== null ? strollAt(clock) : null;
    const goal = meetingActive ? MEETING_PLACES[index] : (stroll?.place ?? pod.seat);
    const before = staff.find(({ id }) => id === agent.id) ?? { at: goal, heading: { x: 0, y: 1 } };
    const { at, heading } = walk(before, goal, WALKING_SPEED * seconds);
    const walking = distance(at, goal) > 0;
    return { id: agent.id, pod, at, heading, working, walking, place: walking ? null : goal };
  });
}

function strollAt(clock) {
  const second = clock % ROUND_SECONDS;
  return STROLLS.find(({ from, to }) => from <= second && second < to);
}
