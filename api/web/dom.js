// Building the page. Text only ever becomes text nodes: nothing here parses markup.

const SVG = "http://www.w3.org/2000/svg";
const ICONS = {
  add: "M12 5v14M5 12h14",
  back: "M15 6l-6 6 6 6",
  bad: "M8 13V4H4v9zM8 13l4 7c2 0 2.5-1.5 2-3l-.5-2.5H19c1 0 1.5-1 1.3-2L18.5 5.5C18.3 4.5 17.5 4 16.5 4H8",
  chat: "M6 4h12a2 2 0 0 1 2 2v9a2 2 0 0 1-2 2h-7l-4 4v-4H6a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2z",
  close: "M6 6l12 12M18 6L6 18",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  edit: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  file: "M6 3h8l4 4v14H6zM14 3v4h4",
  good: "M8 11v9H4v-9zM8 11l4-7c2 0 2.5 1.5 2 3l-.5 2.5H19c1 0 1.5 1 1.3 2l-1.8 7c-.2 1-1 1.5-2 1.5H8",
  inbox: "M4 13l2-8h12l2 8v6H4zM4 13h5l1 2.5h4l1-2.5h5",
  library: "M4 4h4v16H4zM8 7h4v13H8zM13.5 6.5l3.5-1 3.5 13.5-3.5 1z",
  memory: "M7 4h10v17l-5-4-5 4z",
  menu: "M4 7h16M4 12h16M4 17h16",
  next: "M9 6l6 6-6 6",
  out: "M10 4H5v16h5M15 8l4 4-4 4M19 12H9",
  remove: "M5 7h14M10 7V4h4v3M7 7l1 13h8l1-13",
  send: "M12 19V5M6 11l6-6 6 6",
  steps: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7v5l3 2",
  stop: "M8 8h8v8H8z",
  theme: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z",
  upload: "M12 16V5M7 9l5-5 5 5M5 20h14",
};

/** An element, such as h("p.note", { title: "…" }, "text", child). Empty children are left out. */
export function h(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  for (const [key, value] of Object.entries(properties)) {
    if (value === undefined) continue;
    if (key.includes("-") || key === "role" || key === "list") element.setAttribute(key, value);
    else element[key] = value;
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", ICONS[name]);
  return svg;
}

export function button(label, onclick, kind = "plain", picture = "") {
  return h(`button.button.${kind}`, { type: "button", onclick }, picture && icon(picture), label);
}

export function iconButton(picture, label, onclick) {
  return h("button.icon", { type: "button", title: label, "aria-label": label, onclick }, icon(picture));
}

export function form(name, onsubmit, ...children) {
  return h(name, { onsubmit: (event) => (event.preventDefault(), onsubmit(event)) }, ...children);
}

export function logo() {
  return h("img.logo", { src: "web/icon.svg", alt: "" });
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
