// Signing in, and showing the view that the address names.

import { identify, me, signIn } from "./api.js";
import { chatView } from "./chat.js";
import { toast } from "./dialogs.js";
import { fill, h, iconButton } from "./dom.js";
import { handoffsView } from "./handoffs.js";
import { libraryView } from "./library.js";
import { memoryView } from "./memory.js";
import { closePanel, panel } from "./panel.js";
import { applyTheme, makeSidebar, refreshSidebar } from "./sidebar.js";
import { showSignIn } from "./signin.js";
import { language, t } from "./words.js";

const VIEWS = { chat: chatView, library: libraryView, memory: memoryView, handoffs: handoffsView };
const LINK = "#sign-in=";
const main = h("main", { tabIndex: -1 });
let leaving = new AbortController();

function showMenu(open) {
  document.body.classList.toggle("menu-open", open);
  if (open) document.querySelector(".sidebar a").focus();
}

async function route() {
  if (location.hash.startsWith(LINK)) return location.reload();
  const [, name, ...parts] = location.hash.split("/");
  const view = Object.hasOwn(VIEWS, name) ? VIEWS[name] : chatView;
  leaving.abort();
  leaving = new AbortController();
  closePanel();
  showMenu(false);
  // Each view gets an element of its own, so that a slow one cannot draw over its successor.
  const root = h("div.view");
  fill(main, root).focus();
  refreshSidebar();
  try {
    await view(root, leaving.signal, ...parts.map(decodeURIComponent));
  } catch (error) {
    fill(root, h("div.page", h("p.problem", { role: "alert" }, error.message)));
  }
}

async function start() {
  let problem = "";
  if (location.hash.startsWith(LINK)) {
    const code = location.hash.slice(LINK.length);
    history.replaceState(null, "", location.pathname);
    await signIn({ code }).catch(() => (problem = t("That link has been used, or has expired.")));
  }
  addEventListener("hashchange", () => (me.role ? route() : location.reload()));
  if (!(await identify().catch((error) => void (problem = error.message)))) return showSignIn(problem);
  const bar = h(
    "header.bar",
    iconButton("menu", t("Menu"), () => showMenu(true)),
    h("span.brand", "Wellread"),
  );
  const shade = h("div.shade", { onclick: () => showMenu(false) });
  const skip = h("button.skip.button.primary", { onclick: () => main.focus() }, t("Skip to the content"));
  fill(document.body, skip, h("div.shell", bar, makeSidebar(route), shade, main, panel));
  await route();
}

document.documentElement.lang = language;
applyTheme();
addEventListener("unhandledrejection", (event) => toast(event.reason.message));
addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || event.isComposing || document.querySelector("dialog")) return;
  closePanel();
  showMenu(false);
});
// A file dropped beside its target would otherwise take the page's place.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
start();
