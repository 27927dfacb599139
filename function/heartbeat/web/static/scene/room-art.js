// The parts of the facility that never move, painted once for the day and once for the night.

import * as floor from "./floor.js";
import { INK, blankCanvas, brush, stand } from "./pixels.js";
import * as props from "./props-art.js";

const { WIDTH, HEIGHT, WALL_H, POD_W, POD_H } = floor;

export const WINDOWS = [12, 56, 160, 204].map((x) => ({ x, y: 8, w: 32, h: 20 }));
export const MONITOR = { x: 102, y: 9, w: 44, h: 18 };
export const screenOf = (pod) => ({ x: pod.x + 11, y: pod.y + 12, w: 16, h: 9 });

const SHADOW = "#3a20302e";
const WOOD = { top: "#e9c48f", light: "#f5d9aa", edge: "#b98552", dark: "#8c5f3c" };

export function paintRoom(night) {
  const canvas = blankCanvas(WIDTH, HEIGHT);
  const context = canvas.getContext("2d");
  const fill = brush(context);
  const place = (picture, x, y) => stand(context, picture, { x, y });
  // An outlined rectangle with its corners off.
  const block = (colour, x, y, w, h) => {
    fill(INK, x - 1, y, w + 2, h);
    fill(INK, x, y - 1, w, h + 2);
    fill(colour, x, y, w, h);
  };
  const tools = { fill, block, place };
  paintFloor(tools);
  paintWall(tools);
  WINDOWS.forEach((pane, number) => paintWindow(tools, pane, number, night));
  floor.PODS.forEach((pod, number) => paintPod(tools, pod, number));
  paintMeetingArea(tools);
  paintLounge(tools);
  paintEntrance(tools);
  return canvas;
}

function paintFloor({ fill }) {
  const shades = ["#d9ab78", "#d4a471", "#ddb180", "#d6a875", "#d1a06d"];
  for (let row = 0, y = WALL_H; y < HEIGHT; row++, y += 6) {
    for (let plank = 0, x = -((row * 17) % 40); x < WIDTH; plank++, x += 40) {
      fill("#c4935f", x, y, 40, 6);
      fill(shades[(row * 3 + plank * 7) % shades.length], x, y, 39, 5);
    }
  }
  fill(SHADOW, 0, WALL_H, WIDTH, 3);
}

function paintWall({ fill, block }) {
  fill("#f3e6cf", 0, 0, WIDTH, WALL_H);
  for (let x = 2; x < WIDTH; x += 8) fill("#eddcc0", x, 0, 3, WALL_H);
  fill("#5d4a57", 0, 0, WIDTH, 2);
  fill(SHADOW, 0, 2, WIDTH, 1);
  fill("#fff8ea", 0, WALL_H - 5, WIDTH, 1);
  fill("#b9906a", 0, WALL_H - 4, WIDTH, 3);
  fill(WOOD.dark, 0, WALL_H - 1, WIDTH, 1);
  block("#586078", MONITOR.x - 2, MONITOR.y - 2, MONITOR.w + 4, MONITOR.h + 4);
}

function paintWindow({ fill, block }, { x, y, w, h }, number, night) {
  block("#fffdf7", x - 1, y - 1, w + 2, h + 2);
  const sky = night ? ["#151a3d", "#1d2552", "#2c3268"] : ["#8ccdf0", "#a8dcf4", "#c9ebf6"];
  sky.forEach((colour, band) => fill(colour, x, y + band * 6, w, h - band * 6));
  const drift = (number * 11) % 17;
  if (night) {
    for (let star = 0; star < 5; star++) {
      fill("#dfe4ff", x + ((star * 13 + drift) % w), y + 1 + ((star * 5 + number) % 9));
    }
  } else {
    fill("#ffffff", x + 2 + drift, y + 5, 11, 2);
    fill("#ffffff", x + 4 + drift, y + 3, 5, 2);
  }
  if (number === 1) {
    const orb = night ? "#fdf3c4" : "#ffdf6b";
    fill(orb, x + 25, y + 2, 3, 5);
    fill(orb, x + 24, y + 3, 5, 3);
  }
  for (let left = 0; left < w; left += 4) {
    const height = 3 + ((left * 5 + number * 3) % 7);
    fill(night ? "#0f122b" : "#8fb3cc", x + left, y + h - height, 4, height);
    if (height > 4) fill(night ? "#ffd45e" : "#d6ecf5", x + left + 1, y + h - height + 2);
  }
  fill(night ? "#8585b8" : "#fffdf7", x + w / 2, y, 1, h);
}

function paintPod({ fill, block, place }, pod, number) {
  const { x, y } = pod;
  fill("#9db5b0", x, y, POD_W, POD_H);
  for (let row = 30; row < POD_H; row += 2) {
    for (let column = 3 + (row % 4); column < POD_W; column += 4)
      fill("#92aba7", x + column, y + row);
  }
  block("#5e8f92", x, y, POD_W + 2, 22);
  fill("#dfe8e2", x, y, POD_W + 2, 1);
  fill("#f7e07e", x + 33, y + 12, 3, 3);
  if (number % 3 !== 1) fill("#f5a9bc", x + 4, y + 13, 3, 3);

  fill(SHADOW, x + 2, y + 28, POD_W - 2, 6);
  block(WOOD.edge, x + 36, y + 27, 11, 5);
  fill(WOOD.light, x + 40, y + 30, 3, 1);
  block(WOOD.dark, x + 5, y + 27, 1, 5);
  block(WOOD.top, x + 4, y + 20, POD_W - 6, 8);
  fill(WOOD.edge, x + 4, y + 27, POD_W - 6, 1);
  const screen = screenOf(pod);
  block("#39405a", screen.x, screen.y, screen.w, screen.h);
  fill("#4b5473", screen.x + 1, screen.y + 1, 3, 1);
  fill(INK, screen.x + 6, screen.y + screen.h + 1, 4, 1);
  fill("#f4f1ea", screen.x + 1, y + 24, 14, 2);
  place(props.DESK_TOYS[number % props.DESK_TOYS.length], x + 42, y + 24);
  if (number % 2 === 0) place(props.MUG, x + 32, y + 25);

  for (const side of [x, x + POD_W]) {
    block("#dfe8e2", side, y, 2, POD_H - 1);
    fill("#4b777d", side, y + POD_H - 11, 2, 10);
  }
}

function paintRug(fill, [border, stripe, field], x, y, w, h) {
  fill(border, x, y, w, h);
  fill(stripe, x + 2, y + 2, w - 4, h - 4);
  fill(field, x + 3, y + 3, w - 6, h - 6);
  for (let row = 6; row < h - 5; row += 4) {
    for (let column = 6 + (row % 8); column < w - 6; column += 8)
      fill(border, x + column, y + row, 2, 1);
  }
}

function paintMeetingArea({ fill, block, place }) {
  block("#c9ccd8", 250, 7, 52, 23);
  fill("#fffdf7", 251, 8, 50, 20);
  [5, 8, 6, 11, 14].forEach((height, bar) =>
    fill(bar === 4 ? "#e5483f" : "#4f86c6", 255 + bar * 4, 25 - height, 3, height),
  );
  [17, 12, 15, 9].forEach((length, line) => {
    fill("#4ba578", 279, 12 + line * 4);
    fill("#8d8fa0", 281, 12 + line * 4, length, 1);
  });

  paintRug(fill, ["#b25a4e", "#f0cf9f", "#c4695a"], 236, 54, 80, 66);
  const { x, y, w, h } = floor.TABLE;
  fill(SHADOW, x - 1, y + h - 4, w + 3, 6);
  for (const leg of [x + 2, x + w - 4]) block(WOOD.dark, leg, y + h - 6, 2, 6);
  block(WOOD.top, x, y - 2, w, h - 2);
  fill(WOOD.light, x, y - 2, w, 1);
  fill(WOOD.edge, x, y + h - 6, w, 2);
  fill("#fffdf7", x + 5, y + 4, 6, 7);
  for (const line of [6, 8]) fill("#a9a7b3", x + 6, y + line, 4, 1);
  place(props.LAPTOP, x + 21, y + 7);
  place(props.MUG, x + 33, y + 11);
}

function paintLounge({ fill, block, place }) {
  paintRug(fill, ["#6d86b3", "#dfe3ee", "#7f98c2"], 264, 164, 46, 28);
  place(props.BONE, 280, 180);
  place(props.BOWL, 252, 200);

  const counter = floor.COUNTER;
  fill(SHADOW, counter.x - 1, counter.y + counter.h, counter.w + 2, 3);
  block(WOOD.edge, counter.x, counter.y - 4, counter.w, counter.h + 4);
  fill("#f4f1ea", counter.x, counter.y - 4, counter.w, 8);
  fill(WOOD.dark, counter.x, counter.y + 4, counter.w, 1);
  for (const door of [0, 12, 24]) {
    fill(WOOD.dark, counter.x + door + 11, counter.y + 4, 1, 10);
    fill(WOOD.light, counter.x + door + 8, counter.y + 7, 1, 3);
  }
  place(props.COFFEE_MACHINE, counter.x + 10, counter.y + 1);
  place(props.MUG, counter.x + 22, counter.y + 1);
  place(props.MUG, counter.x + 30, counter.y + 1);

  const { x, y, w, h } = floor.SOFA;
  fill(SHADOW, x - 1, y + h - 2, w + 2, 4);
  block("#d99a35", x + 2, y - 5, w - 4, h + 3);
  fill("#f0b63f", x + 2, y - 5, w - 4, 2);
  fill("#b97a28", x + 2, y + 4, w - 4, 1);
  fill("#f0b63f", x + 2, y + 5, w - 4, 7);
  fill("#b97a28", x + w / 2, y - 3, 1, 15);
  block("#e8705f", x + 8, y - 1, 6, 6);
  for (const arm of [x, x + w - 4]) {
    block("#d99a35", arm, y + 1, 4, h - 3);
    fill("#f7cb62", arm, y + 1, 4, 9);
  }
  place(props.TALL_PLANT, floor.FERN.x + 6, floor.FERN.y + floor.FERN.h);
}

function paintEntrance({ fill, block, place }) {
  paintRug(fill, ["#5e8f92", "#dfe8e2", "#6fa0a1"], 58, 171, 164, 20);
  fill("#8c5f3c", 14, 187, 34, 14);
  fill("#b58a52", 15, 188, 32, 12);
  for (let x = 17; x < 46; x += 3) fill("#a37844", x, 189, 1, 10);
  fill(INK, 0, HEIGHT - 5, WIDTH, 1);
  fill("#5d4a57", 0, HEIGHT - 4, WIDTH, 4);
  fill("#f3e6cf", 12, HEIGHT - 5, 38, 5);
  fill("#fff8ea", 12, HEIGHT - 3, 38, 3);
  for (const post of [9, 50]) block("#fffdf7", post, HEIGHT - 8, 3, 8);
  const { x, y, w, h } = floor.PLANT;
  fill(SHADOW, x, y + h - 1, w + 1, 3);
  place(props.TALL_PLANT, x + w / 2, y + h);
}
