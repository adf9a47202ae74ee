// One answer: its text as it arrives, then its sources and what can be done with it.

import { send } from "./api.js";
import { toast } from "./dialogs.js";
import { fill, h, icon, iconButton } from "./dom.js";
import { markdown } from "./markdown.js";
import { openSource, place } from "./source.js";
import { openTimeline, stepName } from "./timeline.js";
import { fileName, t } from "./words.js";

const ERASED = "[erased]";

/** With a stored reply it is finished at once. Otherwise, give it each event. */
export function makeAnswer(stored) {
  const plan = h("ol.plan", { hidden: true });
  const prose = h("div.prose");
  const doing = h("p.waiting", t("Thinking…"));
  const element = h("article.answer", { "aria-busy": true }, plan, prose, doing);
  let text = "";

  function showPlan(steps) {
    plan.hidden = !steps.length;
    fill(
      plan,
      steps.map((step) => h(`li.${step.status}`, step.text)),
    );
  }

  function end(...after) {
    element.ariaBusy = false;
    fill(element, plan, prose, after);
  }

  function finish(reply) {
    const { answer, citations = [] } = reply;
    const marker = (n) => {
      const cited = citations.find((one) => one.n === n);
      const label = cited && t("Source {n}: {source}", cited);
      const open = { title: label, "aria-label": label, onclick: () => openSource(cited) };
      return cited ? h("button.marker", open, String(n)) : `[${n}]`;
    };
    showPlan(reply.plan ?? []);
    if (answer === ERASED)
      return end(h("p.quiet", t("This answer was erased, or drew on a document that is gone.")));
    fill(prose, markdown(answer, marker));
    end(notices(reply), sources(reply), remembered(reply), actions(reply));
  }

  function take(event) {
    if (event.type === "text") {
      text += event.text;
      fill(
        prose,
        markdown(text, (n) => h("span.marker", String(n))),
      );
    } else if (event.type === "step") doing.textContent = `${stepName(event.name)}…`;
    else if (event.type === "tool_called") doing.textContent = t("Using {name}…", event);
    else if (event.type === "plan") showPlan(event.steps);
    else if (event.type === "done") finish(event.reply);
  }

  if (stored) finish(stored);
  const fail = (problem) =>
    end(problem ? h("p.problem", { role: "alert" }, problem) : h("p.quiet", t("Stopped.")));
  return { element, take, fail };
}

function notices({ status, handoff, notice, unverified = [] }) {
  const doubts = unverified.map((sentence) => h("li", sentence));
  return [
    handoff && status === "answered" && h("p.quiet", t("Answered by a person")),
    notice && h("p.notice", notice),
    doubts.length > 0 && h("div.notice", t("Not matched to any source:"), h("ul", doubts)),
  ];
}

function sources({ citations = [], nearest = [] }) {
  const chip = (cited) =>
    h(
      "button.source",
      { title: cited.quote, onclick: () => openSource(cited) },
      cited.n ? h("span.marker", String(cited.n)) : icon("file"),
      h("span", fileName(cited.source)),
      h("span.quiet", place(cited)),
    );
  if (citations.length) return h("div.sources", citations.map(chip));
  const closest = nearest.map((hit) => chip({ ...hit, quote: hit.text }));
  return closest.length > 0 && h("div.sources", h("span.quiet", t("Closest passages")), closest);
}

function remembered({ memories = [] }) {
  const texts = memories.map((fact) => fact.text).filter(Boolean);
  return texts.length > 0 && h("a.remembered.quiet", { href: "#/memory" }, icon("memory"), texts.join(" · "));
}

function actions({ answer, trace }) {
  const copy = async () => {
    await navigator.clipboard.writeText(answer);
    toast(t("Copied."));
  };
  const thumb = (name, label, rating) => {
    const one = iconButton(name, label, async () => {
      await send("POST", `traces/${trace}/feedback`, { body: { rating } });
      for (const other of thumbs) other.ariaPressed = other === one;
    });
    one.ariaPressed = false;
    return one;
  };
  const thumbs = [thumb("good", t("Good answer"), "up"), thumb("bad", t("Bad answer"), "down")];
  return h(
    "div.actions",
    // Browsers give the clipboard only to pages on HTTPS or on this machine.
    navigator.clipboard && iconButton("copy", t("Copy"), copy),
    trace && [thumbs, iconButton("steps", t("Show the steps"), () => openTimeline(trace))],
  );
}
