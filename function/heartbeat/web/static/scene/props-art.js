// The things that stand about the facility.

import { sprite } from "./pixels.js";

const PALETTE = {
  g: "#4f9d5b",
  G: "#7cc56f",
  d: "#35754c",
  o: "#cf7248",
  O: "#e8946a",
  u: "#a85438",
  m: "#586078",
  M: "#747d98",
  f: "#2d2836",
  w: "#fffdf7",
  W: "#d9d5d8",
  r: "#e5483f",
  y: "#f0b63f",
  b: "#4f86c6",
  B: "#a9dcf2",
  p: "#ee8fb0",
};
const draw = (art) => sprite(PALETTE, [art]);

export const TALL_PLANT = draw(`
  ......GG......
  .....GGgg..GG.
  .GG..Gggd.GGgg
  GGgg.Gggd.Gggd
  Ggggd.gd.Gggd.
  .gggd.gd.ggd..
  ..gdd.d.dd....
  ....d.d.d.GGg.
  .GGg.ddd.GGggd
  GGggd.d.dgggd.
  Gggddddd..dd..
  .gd...d.......
  ......d.......
  ..OOOOOOOOOO..
  ..oooooooouu..
  ...uuuuuuuu...
  ...oOoooouu...
  ...oOoooouu...
  ....oooouu....`);

export const CHAIR = draw(`
  .mmmmmmmmmm.
  mMMMMMMMMMMm
  mMMMMMMMMMMm
  mMMMMMMMMMMm
  mmmmmmmmmmmm
  .ffffffffff.
  MMMMMMMMMMMM
  mmmmmmmmmmmm
  .....ff.....
  ..ffffffff..`);

export const COFFEE_MACHINE = draw(`
  MMMMMMMMMM
  mmmmmmmrGm
  mmmmmmmmmm
  mfffMMfffm
  mffffffffm
  mfffwwwffm
  mfffwwfffm
  MMMMMMMMMM`);

export const BOWL = draw(`.BBBBBB. rrBBBBrr rrrrrrrr`);
export const BONE = draw(`w....w wwwwww W....W`);
export const MUG = draw(`www. wwww WWW.`);
export const LAPTOP = draw(`WWWWWWWW WWWwwWWW WWWWWWWW WWWWWWWW MMMMMMMM`);

/** One for each desk, in turn. */
export const DESK_TOYS = [
  `yyyyyy yfyyfy yfwwfy ywffwy yyyyyy`,
  `..G... G.G.G. GgGgG. ..g... .ooo.. .ouu..`,
  `.bbbbb. .wwwwb. rrrrrr. rwwwww. .yyyyyy`,
  `.p.p. pypyp .g.g. ..g.. .BBB. .BBB.`,
  `..yy. ..yyo yyyy. .yyy.`,
].map(draw);
