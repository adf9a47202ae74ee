// Sending files and following their jobs. They go on while the user is in another view.

import { call } from "./api.js";
import { fill, h, iconButton } from "./dom.js";
import { dotted, number, t } from "./words.js";

const BATCH_FILES = 50;
const BATCH_BYTES = 32 * 2 ** 20;
const POLL_MILLISECONDS = 300;
const STAGES = {
  reading: t("Reading"),
  cutting: t("Cutting into passages"),
  embedding: t("Indexing"),
  indexing: t("Indexing"),
};

/** Shows each upload, and fires `stored` when the library has changed. */
export const uploads = h("ul.rows.uploads", { "aria-live": "polite" });

/** Each dropped file with its name, folders included. */
export async function droppedFiles(transfer) {
  const dropped = [...transfer.items].filter((item) => item.kind === "file");
  const taken = dropped.map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const found = taken.map(([entry, file]) => (entry?.isDirectory ? walk(entry) : [[file.name, file]]));
  return (await Promise.all(found)).flat();
}

async function walk(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((yes, no) => entry.file(yes, no))]];
  const reader = entry.createReader();
  const found = [];
  // A folder is read in parts, until one is empty.
  for (let part; (part = await new Promise((yes, no) => reader.readEntries(yes, no))).length;) {
    for (const child of part) found.push(...(await walk(child)));
  }
  return found;
}

function batches(files) {
  const made = [];
  let size = Infinity;
  for (const entry of files) {
    if (size + entry[1].size > BATCH_BYTES || made.at(-1).length === BATCH_FILES) {
      made.push([]);
      size = 0;
    }
    made.at(-1).push(entry);
    size += entry[1].size;
  }
  return made;
}

async function store(batch, collection, show) {
  const body = new FormData();
  for (const [name, file] of batch) body.append("files", file, name);
  show(t("Uploading"));
  const query = collection === null ? "private=true" : `collection=${encodeURIComponent(collection)}`;
  let job = await call("POST", `documents?${query}`, body);
  while (job.state === "queued" || job.state === "running") {
    const { stage, done, total, detail } = job.progress ?? {};
    show(dotted(STAGES[stage] ?? t("Waiting"), detail), done && done / total);
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    job = await call("GET", `jobs/${job.id}`);
  }
  if (job.error) throw new Error(job.error);
  return job.report;
}

/** Takes pairs of a name and a file. Without a collection they are the user's own. */
export async function upload(files, collection) {
  if (!files.length) return;
  const title = files.length === 1 ? files[0][0] : t("{count} files", { count: number(files.length) });
  const state = h("p.quiet");
  const bar = h("progress", { "aria-label": title });
  const text = h("div.grow", h("p.title", title), state, bar);
  const row = uploads.appendChild(h("li", text));
  let read = 0;
  let sent = 0;

  function show(stage, part) {
    state.textContent = dotted(files.length > BATCH_FILES && `${sent} / ${files.length}`, stage);
    if (part) bar.value = part;
    else bar.removeAttribute("value");
  }

  for (const batch of batches(files)) {
    try {
      const { added, updated, unchanged } = await store(batch, collection, show);
      read += added + updated + unchanged;
    } catch (error) {
      text.append(h("p.problem", dotted(batch.length === 1 && batch[0][0], error.message)));
    }
    sent += batch.length;
    uploads.dispatchEvent(new Event("stored"));
  }
  bar.remove();
  state.textContent = t("{read} of {count} read", { read: number(read), count: number(files.length) });
  fill(
    row,
    text,
    iconButton("close", t("Dismiss"), () => row.remove()),
  );
}
