// The pane beside the page, which shows a source or an answer's steps.

import { fill, h, iconButton } from "./dom.js";
import { t } from "./words.js";

export const panel = h("aside.panel", { hidden: true, tabIndex: -1 });
let opener = null;

/** Shows a heading at once, and what `load` gives when it is ready. `load` may add to the toolbar. */
export async function openPanel(title, detail, load) {
  if (!panel.contains(document.activeElement)) opener = document.activeElement;
  const tools = h("div.tools");
  const body = h("div.panel-body", { tabIndex: 0 }, h("p.waiting", t("Loading…")));
  const heading = h("div.grow", h("h2", title), detail && h("p.quiet", detail));
  fill(panel, h("header", heading, tools, iconButton("close", t("Close"), closePanel)), body);
  panel.setAttribute("aria-label", title);
  panel.hidden = false;
  panel.focus();
  try {
    fill(body, await load(tools));
    body.querySelector("mark, .found")?.scrollIntoView({ block: "center" });
  } catch (error) {
    fill(body, h("p.problem", { role: "alert" }, error.message));
  }
}

export function closePanel() {
  if (panel.hidden) return;
  panel.hidden = true;
  fill(panel);
  opener?.focus();
}
