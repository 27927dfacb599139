// Keeps the page's data fresh, within Firestore's free reads. docs/dashboard.md has the sums.

import { call } from "./api.js";

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const ROUND = 5 * SECOND;
// A heartbeat refreshes everything, but a flood of them must not multiply the reads.
const REFRESH_GAP = 2 * MINUTE;

const SOURCES = {
  feed: { path: "api/employee-status", every: ROUND },
  status: { path: "api/status", every: 30 * SECOND },
  overview: { path: "api/dashboard", every: 10 * MINUTE },
  reminders: { path: "api/reminders", every: 10 * MINUTE },
};

// Timers fire a little early or late, which must not cost a whole round.
const hasPassed = (length, since = -Infinity) => Math.abs(Date.now() - since) > length - SECOND;

export class Poller {
  /** By source: its latest answer, and the error of its latest call if that failed. */
  data = {};
  errors = {};
  #askedAt = {};
  #underWay = {};
  #refreshed = null;
  #running = false;
  #timer = null;

  constructor(onChange) {
    this.onChange = onChange;
    document.addEventListener("visibilitychange", () => this.#schedule());
  }

  start() {
    this.#running = true;
    this.#schedule();
  }

  stop() {
    this.#running = false;
    [this.data, this.errors, this.#askedAt, this.#underWay] = [{}, {}, {}, {}];
    this.#schedule();
  }

  /** Asks now. The answer to an earlier call may predate a change, and is dropped. */
  async load(name) {
    this.#askedAt[name] = Date.now();
    const mine = (this.#underWay[name] = call("GET", SOURCES[name].path));
    const [{ value, reason }] = await Promise.allSettled([mine]);
    if (this.#underWay[name] !== mine) return;
    delete this.#underWay[name];
    const isBack = name === "feed" && value && this.errors.feed;
    this.data[name] = value ?? this.data[name];
    this.errors[name] = reason;
    this.onChange(name);
    if (isBack) this.#retryFailed();
    if (name === "feed" && value) this.#noticeNews(value.lastHeartbeat);
    if (name === "overview") this.#loadDue(); // It says whether there are reminders to ask for.
  }

  #schedule() {
    clearInterval(this.#timer);
    const active = this.#running && !document.hidden;
    this.#timer = active ? setInterval(() => this.#loadDue(), ROUND) : null;
    this.#loadDue();
  }

  #loadDue() {
    if (this.#timer === null) return;
    for (const [name, { every }] of Object.entries(SOURCES)) {
      const exists = name !== "reminders" || this.data.overview?.has_reminders;
      const wait = this.errors[name] ? Math.min(every, REFRESH_GAP) : every;
      if (exists && !this.#underWay[name] && hasPassed(wait, this.#askedAt[name])) this.load(name);
    }
  }

  #retryFailed() {
    for (const name of Object.keys(SOURCES)) if (this.errors[name]) delete this.#askedAt[name];
    this.#loadDue();
  }

  #noticeNews(beat) {
    this.#refreshed ??= { beat };
    if (beat === this.#refreshed.beat || !hasPassed(REFRESH_GAP, this.#refreshed.at)) return;
    this.#refreshed = { beat, at: Date.now() };
    this.#askedAt = { feed: this.#askedAt.feed };
    this.#loadDue();
  }
}
