// The list of pictures: its filters, and moving through it.

import { get, lastOnly } from "./api.js";
import { byId, element, notify } from "./dom.js";
import { show } from "./pictures.js";
import { keyOf, onChange, state, update } from "./state.js";

const STATUS_WORDS = { no_eye: "no open eye", unreadable: "unreadable", video: "video" };
const NEAR_END = 20; // entries, within which the next ones are fetched
const AHEAD = 2; // pictures

const form = byId("filters");
let list = { entries: new Map(), order: [], query: {}, hasMore: false };
let current = null;
let counts = { decided: 0, total: 0 };

const count = (number) => number.toLocaleString("en");

function entryButton(entry) {
  const cut = Math.max(entry.file.lastIndexOf("/"), entry.file.lastIndexOf("\\")) + 1;
  const name = entry.file.slice(cut) + (entry.place ? `, image ${entry.place}` : "");
  const button = element("button");
  button.title = entry.file;
  button.append(
    element("bdi", name),
    element("span", entry.confidence?.toFixed(2) ?? STATUS_WORDS[entry.status], "note"),
    element("bdi", entry.file.slice(0, cut), "note"),
    element("span"),
  );
  button.addEventListener("click", () => {
    open(entry);
    byId("stage").scrollIntoView({ block: "nearest" });
  });
  return button;
}

function showDecision(entry) {
  entry.button.lastChild.textContent = entry.decision === "undecided" ? "" : entry.decision;
  entry.button.lastChild.className = `badge ${entry.decision}`;
  byId("progress").textContent = `${count(counts.decided)} of ${count(counts.total)} decided`;
}

function append(page) {
  counts = page;
  list.hasMore = page.has_more;
  list.after = page.entries.at(-1)?.rank;
  for (const entry of page.entries.filter((entry) => !list.entries.has(keyOf(entry)))) {
    entry.index = list.order.push(entry) - 1;
    entry.button = entryButton(entry);
    list.entries.set(keyOf(entry), entry);
    byId("entries").appendChild(element("li")).append(entry.button);
    showDecision(entry);
  }
}

const report = (error) => notify(error.message);

const extend = lastOnly(async () => {
  const extended = list;
  if (!list.hasMore) return;
  const page = await get("list", { ...list.query, after: list.after }).catch(report);
  if (page && list === extended) append(page);
});

export const reload = lastOnly(async () => {
  const query = Object.fromEntries(new FormData(form));
  const page = await get("list", query).catch(report);
  if (!page) return;
  list = { entries: new Map(), order: [], query };
  byId("entries").replaceChildren();
  byId("fitting").textContent = `${count(page.fitting)} of ${count(page.total)}`;
  append(page);
  if (list.order.length) open(list.order[0]);
  else update({ wanted: null, picture: null, problem: "Nothing fits these filters." });
});

function open(entry) {
  show(entry, ({ view }) => {
    const following = list.order.slice(entry.index + 1, entry.index + 1 + AHEAD);
    return view.frame_count > 1 ? [{ file: entry.file, place: 1 }] : following.filter(isStill);
  });
  if (entry.index + NEAR_END > list.order.length) extend();
}

// A long video takes seconds to open, which would hold up the pictures before it.
const isStill = (entry) => entry.status !== "video";

export function move(steps) {
  const entry = list.order[(current?.index ?? -1) + steps];
  if (entry) open(entry);
}

function entryOf(picture) {
  const first = list.entries.get(keyOf({ file: picture.file, place: 0 }));
  return first?.status === "video" ? first : list.entries.get(keyOf(picture));
}

export function noteDecision(picture, decision) {
  const entry = entryOf(picture);
  if (!entry) return;
  const word = decision ?? "undecided";
  counts.decided += (word !== "undecided") - (entry.decision !== "undecided");
  entry.decision = word;
  showDecision(entry);
}

onChange(() => {
  const entry = state.wanted && entryOf(state.wanted);
  if (entry === current) return;
  current?.button.removeAttribute("aria-current");
  current = entry;
  if (!entry) return;
  entry.button.setAttribute("aria-current", "true");
  // Not `scrollIntoView`, which on a narrow screen would scroll the picture away.
  const box = byId("entries").getBoundingClientRect();
  const own = entry.button.getBoundingClientRect();
  byId("entries").scrollTop += Math.max(own.bottom - box.bottom, 0) + Math.min(own.top - box.top, 0);
});

form.addEventListener("input", ({ target }) => {
  if (target.tagName === "SELECT") target.blur(); // so that the next key acts on the picture
  reload();
});
form.addEventListener("submit", (event) => event.preventDefault());
byId("entries").addEventListener("scroll", ({ target }) => {
  if (target.scrollTop + 2 * target.clientHeight > target.scrollHeight) extend();
});
