// Lucky, a Boston Terrier. He is drawn facing right.

import { INK, sprite } from "./pixels.js";

const PALETTE = {
  k: "#3a3744", // Coat.
  K: "#5b576c",
  w: "#fffdf7",
  W: "#d9d5d8",
  e: "#0c0a10",
  o: INK,
  p: "#e79aa4", // Inside the ears.
  t: "#ff6f8b", // Tongue.
  T: "#d94a6c",
  r: "#e5483f", // Collar.
  y: "#ffd45e",
  n: "#f3e2b3", // Newsprint.
  N: "#77727f",
};

const HEAD = `
  k.........k
  kk.......kk
  kpk.....kpk
  kpkKKwKKkpk
  .kKKKwKKKk.
  kKweKwKweKk
  kKeeKwKeeKk
  kKKKwwwKKKk
  kkwweeewwkk
  .kwwwewwwk.
  ..wwWwWww..`;
const BLINK = `
  ..KK...KK..
  ..ee...ee..`;
const TONGUE = [`eee ttt .t.`, `eee ttt tTt ttt`];
const PAPER = `
  nnnnnnrnnnnnn
  nNNNNnrnNNnNn
  nnnnnnrnnnnnn
  ...ooooooo...`;

const BODY = `
  k..............
  kkKKKKKkkrrrrr.
  .kkkkkkkkwwyww.
  .kkkkkkkkwwww..
  .kkkkWWWkkwww..`;
const STRIDES = [
  `kkk.......www.. kk.........www. w............w.`,
  `.kk.k....Www... .kk.k....W.w... .ww.W....W.ww..`,
  `..kkk...Www.... ...kkk..Ww..... ....ww.ww......`,
  `.kkk......ww... .k.k.....Www... .w.WW....Www...`,
];
const SEATED = `
  ....rrrrrrr..
  ...kkwwywwk..
  ..kkkwwwwwk..
  .kKkkwwwwwk..
  .kKkkwwWwwk..
  .kkkkww.ww...
  .kwwkww.ww...`;
const TAILS = [`.. k. .k`, `.. .. kk`];

const draw = (...layers) => sprite(PALETTE, ...layers);

function running(carrying) {
  return STRIDES.map((legs, frame) => {
    const bob = frame % 2;
    const paper = carrying ? [[PAPER, 6, 10 + bob]] : [];
    return draw([legs, 0, 15], [BODY, 0, 10], [HEAD, 7, bob], ...paper);
  });
}

function seated(...extras) {
  return TAILS.map((tail) => draw([tail, 0, 14], [SEATED, 1, 11], [HEAD, 3, 0], ...extras));
}

/** Each pose is a list of frames. */
export const DOG = {
  running: running(false),
  runningWithPaper: running(true),
  sitting: seated(),
  blinking: seated([BLINK, 3, 5]),
  sittingWithPaper: seated([PAPER, 2, 10]),
  sniffing: TONGUE.map((tongue, dip) =>
    draw([STRIDES[1], 0, 15], [BODY, 0, 10], [HEAD, 10, 2 + dip], [tongue, 14, 12 + dip]),
  ),
};

export const NEWSPAPER = draw([PAPER]);
