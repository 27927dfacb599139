// Runs the facility: steps everyone on each frame, paints them, and says the same in words.

import { element, fill, setText } from "../dom.js";
import { HEIGHT, NEWSPAPER_SPOT, PODS, POD_W, WIDTH } from "./floor.js";
import { hasPaper, newLucky, stepLucky } from "./lucky.js";
import { paint } from "./painter.js";
import { beside } from "./routes.js";
import { stepStaff } from "./staff.js";

const SHORTEST_FRAME = 1 / 35;
// After a hidden spell or a lost connection, "recent" no longer is.
const NEWS_LASTS_MS = 12_000;
const CAPTIONS = {
  sitting: "Lucky is sitting beside Flint.",
  following: "Lucky is following Flint.",
  fetching: "A heartbeat! Lucky is off to fetch the newspaper.",
  sniffing: "Lucky is sniffing the newspaper.",
  returning: "Lucky is bringing the newspaper to Flint.",
};

const dark = matchMedia("(prefers-color-scheme: dark)");
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

export class Scene {
  health = null;
  #feed = null;
  #fedAt = 0;
  #staff = [];
  #lucky = null;
  #clock = 0;
  #lastFrame = performance.now();

  constructor({ canvas, caption, nameplates }) {
    Object.assign(this, { canvas, caption, nameplates });
    Object.assign(canvas, { width: WIDTH, height: HEIGHT });
    this.context = canvas.getContext("2d");
    this.#frame();
  }

  show(feed) {
    [this.#feed, this.#fedAt] = [feed, Date.now()];
    fill(this.nameplates, feed.agents.slice(0, PODS.length).map(nameplate));
  }

  #frame() {
    requestAnimationFrame(() => this.#frame());
    const seconds = (performance.now() - this.#lastFrame) / 1000;
    if (seconds < SHORTEST_FRAME) return;
    this.#lastFrame += seconds * 1000;
    this.#clock += seconds;
    const still = reducedMotion.matches;
    if (this.#feed) this.#step(seconds, still);
    paint(this.context, {
      staff: this.#staff,
      lucky: still && this.#lucky ? posed(this.#lucky, this.#staff[0]) : this.#lucky,
      health: this.health,
      night: dark.matches,
      clock: still ? 0 : this.#clock,
    });
  }

  #step(seconds, still) {
    const feed = this.#feed;
    this.#staff = stepStaff(
      this.#staff,
      feed,
      still ? Infinity : seconds,
      still ? null : this.#clock,
    );
    const [flint] = this.#staff;
    const recent = feed.heartbeatRecent && Date.now() - this.#fedAt < NEWS_LASTS_MS;
    const world = { flint, meeting: feed.meetingActive, beat: recent ? feed.lastHeartbeat : null };
    this.#lucky = stepLucky(this.#lucky ?? newLucky(flint.at), world, seconds);

    const { state } = this.#lucky;
    if (this.canvas.dataset.lucky !== state) this.canvas.dataset.lucky = state;
    const proud = state === "sitting" && hasPaper(this.#lucky);
    const doing = proud ? "Lucky is sitting beside Flint with the newspaper." : CAPTIONS[state];
    setText(this.caption, feed.meetingActive ? `A meeting is on. ${doing}` : doing);
  }
}

/** With reduced motion he is shown at one end of his way or the other, never in between. */
function posed(lucky, flint) {
  const away = lucky.state === "fetching" || lucky.state === "sniffing";
  return { ...lucky, at: away ? NEWSPAPER_SPOT : beside(flint.at), heading: { x: -1, y: 0 } };
}

// Text and not pixels, so that a name in any script is legible at any size.
function nameplate({ name, status }, number) {
  const { x, y } = PODS[number];
  const place = { x: (x + 1 + POD_W / 2) / WIDTH, y: (y + 6) / HEIGHT };
  return element("span", { class: `nameplate ${status}`, place }, name);
}
