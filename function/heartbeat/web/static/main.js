// Joins the poller, the panels, the scene and the controls.

import { call, hasToken, setToken } from "./api.js";
import { byId, setText } from "./dom.js";
import { sentence } from "./format.js";
import { showAgents } from "./panels/agents.js";
import { showChecks } from "./panels/checks.js";
import { showHealth } from "./panels/health.js";
import { showReminders } from "./panels/reminders.js";
import { showReports, showUndelivered } from "./panels/reports.js";
import { showSpend } from "./panels/spend.js";
import { showTimeline } from "./panels/timeline.js";
import { Poller } from "./polling.js";
import { Scene } from "./scene/index.js";

const scene = new Scene({
  canvas: byId("facility"),
  caption: byId("caption"),
  nameplates: byId("nameplates"),
});
const poller = new Poller(show);

function show(source) {
  const { data, errors } = poller;
  if (errors[source]?.status === 401)
    return askForToken(hasToken() ? "That token was refused." : errors[source].message);
  const { feed, status, overview } = data;
  const lost = errors.feed ?? errors.status;
  showHealth(status, lost);
  scene.health = lost ? null : status?.health;
  if (source === "feed") {
    if (errors.feed) return;
    scene.show(feed);
    return showAgents(feed);
  }
  if (!status) return;
  showChecks(status);
  showUndelivered(status);
  setText(
    byId("history-problem"),
    errors.overview && !lost ? `History is out of date: ${errors.overview.message}` : "",
  );
  if (!overview) return;
  byId("sample").hidden = !overview.sample;
  showTimeline(overview.timeline, status.checks);
  showReports(overview.reports, status.now);
  showSpend(status, overview);
  showReminders({
    ...data.reminders,
    enabled: overview.has_reminders,
    error: errors.reminders,
    now: status.now,
  });
}

function askForToken(problem = "") {
  poller.stop();
  setToken(null);
  setText(byId("token-problem"), problem);
  document.body.dataset.view = "sign-in";
  byId("token").focus();
}

function open() {
  document.body.dataset.view = "dashboard";
  byId("forget-token").hidden = !hasToken();
  poller.start();
}

/** Makes a change, says in `notice` how it went, and reloads the source that shows it. */
async function change(source, notice, ...request) {
  try {
    const { reply = "" } = await call(...request);
    setText(notice, reply);
    await poller.load(source);
    return true;
  } catch (error) {
    setText(notice, `That did not work. ${sentence(error.message)}`);
    return false;
  }
}

const ACTIONS = {
  pause: ({ check }) => change("status", byId("pause-problem"), "POST", "api/pause", { check }),
  resume: ({ check }) => change("status", byId("pause-problem"), "POST", "api/resume", { check }),
  async finish({ id }) {
    await change("reminders", byId("reminder-reply"), "DELETE", `api/reminders/${id}`);
    byId("reminders").focus(); // The button is gone, and the keyboard would start from the top.
  },
  forget() {
    setToken(null);
    location.reload();
  },
};

document.addEventListener("click", ({ target }) => {
  const wish = target.closest("[data-action]")?.dataset;
  if (wish) ACTIONS[wish.action](wish);
});

byId("add-reminder").addEventListener("submit", async (event) => {
  event.preventDefault();
  const box = byId("reminder-text");
  if (box.readOnly) return;
  box.readOnly = true;
  if (
    await change("reminders", byId("reminder-reply"), "POST", "api/reminders", { text: box.value })
  )
    box.value = "";
  box.readOnly = false;
});

byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  setToken(byId("token").value.trim());
  event.target.reset();
  open();
});

// If this call fails, so will the first poll, which then says why.
const access = hasToken() ? null : await call("GET", "access").catch(() => null);
if (access?.token_required) askForToken();
else open();
