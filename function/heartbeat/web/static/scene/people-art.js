// The agents. They share a build, and differ in hair and colours.

import { INK, sprite } from "./pixels.js";

const HEADS = {
  front: `
    ..hhhhhh..
    .hhHHhhhh.
    hhHhhhhhhh
    hhhsshhshh
    hssssssssh
    ssessssess
    ssessssess
    sbssSSssbs
    .ssssssss.`,
  back: `
    ..hhhhhh..
    .hhHHHhhh.
    hhHhhhhhhh
    hhhhhhhhhh
    hhhhhhhhhh
    shhhhhhhhs
    shhhhhhhhs
    .hhhhhhhh.
    ..SSSSSS..`,
  side: `
    ..hhhhhh..
    .hhHHhhhh.
    hhHhhhhhhh
    hhhhhsshhh
    hhhhssssss
    hhhSsssess
    hhhSsssess
    .hhsssbsss
    ..ssssss..`,
};
const BLINK = `..s....s..`;
const TORSOS = {
  front: `.cccwwccc. ccccaacccc cCccaaccCc cCccccccCc sCCCCCCCCs`,
  back: `.cccccccc. cccccccccc cCccccccCc cCccccccCc sCCCCCCCCs`,
  side: `..cccccw.. ..ccCCca.. ..ccCCcc.. ..ccCCcc.. ..CCssCC..`,
};
const STANDING = `.pppppppp. .ppp..ppp. .ppp..ppp. .fff..fff.`;
const STEPS = [
  `.pppppppp. .ppp..ppp. .ppp..fff. .fff......`,
  `.pppppppp. .ppp..ppp. .fff..ppp. ......fff.`,
];
const STRIDES = [
  `..pppppp.. .ppp..ppp. .pp....pp. .fff...fff`,
  `..pppppp.. ...pppp... ...pppp... ...fffff..`,
];
const SEATED = `.pppppppp. .ppp..ppp. .fff..fff.`;
const TYPING = [`s........... c..........s c..........c`, `...........s s..........c c..........c`];
const CHAIR_BACK = `.mmmmmmmm. mMMMMMMMMm mmmmmmmmmm .mmmmmmmm. ....ff.... ..ffffff..`;
const RIGHT_MARGIN = [".", 11, 0]; // As wide as the left one, which typing arms need.

// Laid over a head, from two pixels above it.
const HAIR = {
  spiky: `..h..h.h.. ..hhhhhh..`,
  short: `.`,
  buns: `.hh....hh. .hH....Hh.`,
  long: `. . . . . . h........h h........h h........h h........h hh......hh hh......hh`,
};

// A hair style, then light and dark pairs for hair, skin and shirt. Only Flint has a tie.
const FLINT = [
  "spiky",
  "#c8502b",
  "#ee8443",
  "#f7cfa8",
  "#e0a27d",
  "#3f5f9e",
  "#2f487c",
  "#e5483f",
];
const OTHERS = [
  ["buns", "#33283a", "#584763", "#b97c54", "#94593a", "#f0b63f", "#cf8f28"],
  ["short", "#e2b552", "#f7dc8a", "#fbd9bb", "#e3ad8a", "#4ba578", "#35815e"],
  ["long", "#6b3f2c", "#94603f", "#efbf94", "#cf9468", "#9a73cf", "#7754ac"],
  ["short", "#2c2630", "#4d4453", "#8d5a3c", "#683e28", "#e8705f", "#c15046"],
  ["long", "#c9ccd8", "#f1f2f7", "#f3c9a6", "#d69e79", "#3aa4b5", "#287f92"],
  ["spiky", "#3d4f86", "#6079bd", "#d9a172", "#b67b50", "#f2efe6", "#c9c4b8"],
  ["buns", "#b8466c", "#e0759a", "#fbd9bb", "#e3ad8a", "#66718a", "#4c566d"],
];

function poses([hair, h, H, s, S, c, C, tie = c]) {
  const shared = { e: INK, b: "#ee9886", w: "#fffdf7", p: "#454058", f: "#2d2836" };
  const palette = { ...shared, h, H, s, S, c, C, a: tie, m: "#586078", M: "#747d98" };
  const figure = (view, legs, ...extras) =>
    sprite(
      palette,
      [legs, 1, 16],
      [TORSOS[view], 1, 11],
      [HEADS[view], 1, 2],
      [HAIR[hair], 1, 0],
      ...extras,
      RIGHT_MARGIN,
    );
  const walking = (view) =>
    [STEPS[0], STANDING, STEPS[1], STANDING].map((legs) => figure(view, legs));
  return {
    standing: {
      front: figure("front", STANDING),
      back: figure("back", STANDING),
      side: figure("side", STRIDES[1]),
    },
    walking: {
      front: walking("front"),
      back: walking("back"),
      side: STRIDES.map((legs) => figure("side", legs)),
    },
    resting: figure("front", SEATED),
    blinking: figure("front", SEATED, [BLINK, 1, 7]),
    typing: TYPING.map((arms) => figure("back", ".", [arms, 0, 10], [CHAIR_BACK, 1, 14])),
  };
}

/** One set of poses for each pod. */
export const PEOPLE = [FLINT, ...OTHERS].map(poses);
