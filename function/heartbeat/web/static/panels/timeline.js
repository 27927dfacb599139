// The last 24 hours: a lane for each check, and a mark for each run.

import { byId, element, fill } from "../dom.js";
import { count, moment, timeOfDay } from "../format.js";
import { RESULTS } from "./checks.js";

export function showTimeline({ start, end, hours, runs }, checks) {
  const place = (time) => ({
    x: (Date.parse(time) - Date.parse(start)) / (Date.parse(end) - Date.parse(start)),
  });
  const mark = ({ time, status }) =>
    element("i", {
      class: status,
      place: place(time),
      title: `${moment(time, end)} · ${RESULTS[status]}`,
    });
  const lane = ({ name }) => {
    const own = runs.filter((run) => run.check === name);
    return element(
      "div",
      { class: "lane" },
      element("h3", {}, name),
      element("div", { class: "marks", "aria-hidden": true }, own.map(mark)),
      element("p", {}, summary(own)),
    );
  };
  const labels = hours
    .filter((hour) => hour.slice(11, 13) % 3 === 0)
    .map((hour) =>
      element(
        "span",
        { class: hour.slice(11, 13) % 6 ? "minor" : "", place: place(hour) },
        timeOfDay(hour),
      ),
    );
  fill(byId("timeline"), [
    ...checks.map(lane),
    element("div", { class: "hours", "aria-hidden": true }, labels),
  ]);
}

function summary(runs) {
  const [reports, failures] = ["report", "failed"].map(
    (status) => runs.filter((run) => run.status === status).length,
  );
  return [
    count(runs.length, "run"),
    reports && count(reports, "report"),
    failures && `${failures} failed`,
  ]
    .filter(Boolean)
    .join(", ");
}
