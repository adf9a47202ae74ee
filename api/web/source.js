// A document in the panel, with the quote highlighted: on the page itself for a PDF, else in its text.

import { call, send } from "./api.js";
import { button, fill, h, iconButton, save } from "./dom.js";
import { openPanel } from "./panel.js";
import { dotted, fileName, t } from "./words.js";

export function place({ page, heading, rows }) {
  const lines = rows && t("rows {first}–{last}", { first: rows[0], last: rows[1] });
  return dotted(page && t("page {page}", { page }), heading?.split(" > ").at(-1), lines);
}

/** Takes a citation, or anything with a `document_id` and a `source`. */
export function openSource(cited) {
  const path = `documents/${encodeURIComponent(cited.document_id)}`;
  const download = async () => save(await (await send("GET", `${path}/file`)).blob(), fileName(cited.source));
  return openPanel(fileName(cited.source), dotted(cited.source, place(cited)), async (tools) => {
    // A web page is cited, and not kept.
    if (!cited.document_id) return h("p.passage", h("mark", String(cited.quote)));
    const isPdf = cited.source.toLowerCase().endsWith(".pdf");
    // A PDF that is locked, or no longer on the server, still has its text.
    const shown = (isPdf && (await pages(path, cited, tools).catch(() => null))) || (await text(path, cited));
    tools.append(iconButton("download", t("Download"), download));
    return shown;
  });
}

async function pages(path, { page, quote = "" }, tools) {
  const view = h("div");
  const count = h("span.quiet");
  const back = iconButton("back", t("Previous page"), () => show(current - 1));
  const next = iconButton("next", t("Next page"), () => show(current + 1));
  let current = Number(page ?? 1);

  async function show(wanted) {
    const own = wanted === page ? quote : "";
    const picture = await call("POST", `${path}/pages/${wanted}`, { quote: own });
    const image = h("img", { src: picture.image, alt: dotted(t("page {page}", { page: wanted }), own) });
    await image.decode();
    const marks = picture.marks.map((box) => {
      const [left, top, width, height] = box.map((part) => `${part * 100}%`);
      const mark = h("mark");
      Object.assign(mark.style, { left, top, width, height });
      return mark;
    });
    const sheet = h("div.sheet", { onclick: () => sheet.classList.toggle("zoomed") }, image, marks);
    // A scanned page has no text to mark.
    fill(view, own && !marks.length && h("p.passage", h("mark", own)), sheet);
    current = wanted;
    count.textContent = `${current} / ${picture.pages}`;
    back.disabled = current === 1;
    next.disabled = current === picture.pages;
  }

  await show(current);
  tools.append(back, count, next);
  return view;
}

async function text(path, { page, quote = "" }) {
  const load = (start) => call("POST", `${path}/excerpt`, { quote, page, start });
  const view = h("div.document");
  const { passages, start, total, found } = await load();
  let first = start;

  function draw() {
    const drawn = passages.map((one, at) =>
      passage(one, passages[at - 1], first + at === found ? quote : ""),
    );
    const lost = quote && found === null && h("p.notice", t("The document no longer has these words."));
    const more = first + passages.length < total;
    fill(
      view,
      lost,
      first > 0 && button(t("Show earlier"), earlier),
      drawn,
      more && button(t("Show more"), later),
    );
  }

  async function earlier() {
    const from = Math.max(first - 40, 0);
    const before = (await load(from)).passages;
    passages.unshift(...before.slice(0, Math.max(first - from, 0)));
    first = Math.min(first, from);
    draw();
  }

  async function later() {
    const from = first + passages.length;
    passages.splice(from - first, Infinity, ...(await load(from)).passages);
    draw();
  }

  draw();
  return view;
}

function passage({ text: whole, body_start: bodyStart, heading, kind, page }, before, quote) {
  const spans = find(whole, quote);
  // The server counts code points, and JavaScript counts UTF-16 units.
  const lead = [...whole].slice(0, bodyStart).join("").length;
  const titles = heading.split(" > ");
  const turned = page && page !== before?.page && h("p.page-number", t("page {page}", { page }));
  const nodes = [];
  let rows = null;
  // In prose, only a blank line ends a paragraph.
  const body = whole.slice(lead).replace(/(?<!\n)\n(?!\n)/g, kind === "prose" ? " " : "\n");
  let at = 0;
  for (const line of (whole.slice(0, lead) + body).split("\n")) {
    const start = at;
    at += line.length + 1;
    if (kind === "table" && line.includes(" | ")) {
      if (!rows) nodes.push(h("div.table", h("table", (rows = h("tbody")))));
      const isQuoted = start >= lead && spans.some(([from, to]) => from < at - 1 && to > start);
      const cell = (value) => h(start < lead ? "th" : "td", isQuoted ? h("mark", value) : value);
      rows.append(h("tr", line.split(" | ").map(cell)));
    } else if (line.trim()) {
      const tag = start < lead && titles.includes(line.trim()) ? "h3" : kind === "lines" ? "p.line" : "p";
      nodes.push(h(tag, marked(line, start, spans)));
    }
  }
  return [turned, h(quote && !spans.length ? "section.passage.found" : "section.passage", nodes)];
}

/** Where the quote's lines stand in the text, whatever white space parts their characters. */
function find(whole, quote) {
  const places = [...whole.matchAll(/\S/g)].map((match) => match.index);
  const squeeze = (words) => words.replace(/\s/g, "");
  const squeezed = squeeze(whole);
  const parts = squeezed.includes(squeeze(quote)) ? [quote] : quote.split("\n");
  return parts
    .map(squeeze)
    .filter((part) => part && squeezed.includes(part))
    .map((part) => [places[squeezed.indexOf(part)], places[squeezed.indexOf(part) + part.length - 1] + 1])
    .sort(([one], [other]) => one - other);
}

function marked(line, start, spans) {
  const nodes = [];
  let at = 0;
  for (const span of spans) {
    const [from, to] = span.map((end) => Math.min(Math.max(end - start, at), line.length));
    if (from === to) continue;
    nodes.push(line.slice(at, from), h("mark", line.slice(from, to)));
    at = to;
  }
  return [...nodes, line.slice(at)];
}
