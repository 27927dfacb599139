// Ways across the floor that keep clear of the furniture. Pure.

import { FURNITURE, WAYPOINTS, WIDTH } from "./floor.js";

// Characters are wider than they are deep.
const CLEARANCE = { x: 5, y: 2 };

export const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

function crosses(from, to, box) {
  let [enter, leave] = [0, 1];
  for (const [axis, size] of [
    ["x", box.w],
    ["y", box.h],
  ]) {
    const low = box[axis] - CLEARANCE[axis] - from[axis];
    const high = low + size + 2 * CLEARANCE[axis];
    const span = to[axis] - from[axis];
    if (span === 0) {
      if (low >= 0 || high <= 0) return false;
    } else {
      enter = Math.max(enter, Math.min(low / span, high / span));
      leave = Math.min(leave, Math.max(low / span, high / span));
    }
  }
  // Grazing is no crossing, or a rounding error could strand whoever stops at a corner.
  return leave - enter > 1e-6;
}

const isClear = (from, to) => !FURNITURE.some((box) => crosses(from, to, box));

/** The shortest way, as its length and the points after `from`. */
export function route(from, to) {
  const straight = { points: [to], length: distance(from, to) };
  if (isClear(from, to)) return straight;
  const open = new Map([[from, { points: [], length: 0 }]]);
  const unreached = new Set([to, ...WAYPOINTS]);
  while (open.size) {
    const [here, way] = [...open].reduce((a, b) => (b[1].length < a[1].length ? b : a));
    if (here === to) return way;
    open.delete(here);
    unreached.delete(here);
    for (const next of unreached) {
      const length = way.length + distance(here, next);
      if (length < (open.get(next)?.length ?? Infinity) && isClear(here, next)) {
        open.set(next, { points: [...way.points, next], length });
      }
    }
  }
  return straight;
}

/** `walker` after going at most `pixels` towards `to`. */
export function walk(walker, to, pixels) {
  let { at, heading } = walker;
  for (const point of route(at, to).points) {
    const gap = distance(at, point);
    if (gap === 0) continue;
    heading = { x: (point.x - at.x) / gap, y: (point.y - at.y) / gap };
    if (pixels < gap) {
      at = { x: at.x + heading.x * pixels, y: at.y + heading.y * pixels };
      break;
    }
    [at, pixels] = [point, pixels - gap];
  }
  return { ...walker, at, heading };
}

/** A free place next to someone. */
export function beside(at) {
  const sides = [16, -16].map((dx) => ({ x: at.x + dx, y: at.y + 1 }));
  return sides.find((side) => side.x < WIDTH - 8 && isClear(at, side)) ?? at;
}
