// The box that questions are typed in.

import { fill, form, h, icon } from "./dom.js";
import { t } from "./words.js";

// Safari ends a composition before its Enter arrives, and marks that key with this code alone.
const INPUT_METHOD = 229;

export function makeComposer({ onSend, onStop }) {
  const label = t("Ask about your documents");
  const field = h("textarea", { rows: 1, placeholder: label, "aria-label": label });
  const go = h("button.send");
  let busy = false;

  function fit() {
    field.style.height = "auto";
    field.style.height = `${field.scrollHeight}px`;
    go.disabled = !busy && !field.value.trim();
  }

  function submit() {
    const question = field.value.trim();
    if (busy || !question) return;
    field.value = "";
    onSend(question);
  }

  function setBusy(value) {
    busy = value;
    go.title = go.ariaLabel = busy ? t("Stop") : t("Send");
    fill(go, icon(busy ? "stop" : "send"));
    if (field.isConnected) fit();
  }

  field.oninput = fit;
  field.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === INPUT_METHOD)
      return;
    event.preventDefault();
    submit();
  };
  setBusy(false);
  go.disabled = true;
  return {
    element: form("form.composer", () => (busy ? onStop() : submit(), field.focus()), field, go),
    setBusy,
    // On a phone, focus would cover half the screen with a keyboard.
    focus: () => matchMedia("(pointer: fine)").matches && field.focus(),
    restore(question) {
      field.value ||= question;
      fit();
    },
  };
}
