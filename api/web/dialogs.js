// Asking the user, and telling them.

import { button, h } from "./dom.js";
import { t } from "./words.js";

const TOAST_MILLISECONDS = 6000;

function ask(title, text, field, action) {
  const cancel = button(t("Cancel"), () => dialog.close());
  const go = h(`button.button.${field ? "primary" : "danger"}`, { value: "yes" }, action);
  const body = [h("h2", title), text && h("p", text), field, h("div.buttons", cancel, go)];
  const dialog = h("dialog", { "aria-label": title }, h("form", { method: "dialog" }, body));
  document.body.appendChild(dialog).showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}

export const confirm = (title, text, action) => ask(title, text, null, action);

/** The text that the user gave, or null if they cancelled. */
export async function prompt(title, text, value, action, required = true) {
  const field = h("input", { value, required, "aria-label": title });
  return (await ask(title, text, field, action)) ? field.value : null;
}

export function toast(text) {
  document.querySelector(".toast")?.remove();
  const note = document.body.appendChild(h("div.toast", { role: "alert" }, text));
  setTimeout(() => note.remove(), TOAST_MILLISECONDS);
}
