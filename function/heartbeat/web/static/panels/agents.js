// Every agent in words, also those for whom the facility has no pod.

import { byId, element, fill } from "../dom.js";

export function showAgents({ agents }) {
  const entry = ({ name, status }) =>
    element("li", { class: status }, name, " ", element("span", {}, status));
  fill(byId("agents"), agents.map(entry));
}
