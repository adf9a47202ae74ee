// For the owner: the questions that wait for a person.

import { call } from "./api.js";
import { toast } from "./dialogs.js";
import { fill, form, h } from "./dom.js";
import { markdown } from "./markdown.js";
import { date, dotted, t } from "./words.js";

const EVERYBODY = { asUser: false };
const REASONS = {
  asked: t("asked for a person"),
  repeated: t("got no answer three times"),
  unsure: t("got an unsure answer"),
};

export async function handoffsView(root) {
  const list = h("section");
  const about = h("p.quiet", t("Questions that wait for a person. Your answer appears in the user's chat."));
  fill(root, h("div.page", h("header", h("h1", t("Handoffs")), about), list));

  function row({ id, user, question, reason, context, created_at: asked }) {
    const field = h("textarea", {
      rows: 2,
      required: true,
      placeholder: t("Your answer"),
      "aria-label": t("Your answer"),
    });
    const said = ({ role, content }) =>
      h(
        "div.said",
        h("strong", role === "user" ? (user ?? t("User")) : "Wellread"),
        markdown(content, (n) => `[${n}]`),
      );

    async function answer() {
      await call("POST", `handoffs/${id}/answer`, { text: field.value }, EVERYBODY);
      toast(t("Sent."));
      item.remove();
      if (!list.querySelector(".handoff")) await refresh();
    }

    const item = h(
      "li.handoff",
      h("div", h("p.fact", question), h("p.quiet", dotted(user, date(asked), REASONS[reason]))),
      context.length > 0 && h("details.quiet", h("summary", t("The chat so far")), context.map(said)),
      form("form", answer, field, h("button.button.primary", t("Send"))),
    );
    return item;
  }

  async function refresh() {
    const { handoffs } = await call("GET", "handoffs", undefined, EVERYBODY);
    fill(list, handoffs.length ? h("ul.rows", handoffs.map(row)) : h("p.empty", t("Nobody is waiting.")));
  }

  await refresh();
}
