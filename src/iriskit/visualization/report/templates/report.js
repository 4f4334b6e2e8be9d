"use strict";
const [grid, search, group, most, order, counter] =
  ["cards", "search", "group", "most", "order", "shown"].map((id) => document.getElementById(id));
const [form, dialog] = ["form", "dialog"].map((tag) => document.querySelector(tag));
const cards = [...grid.children];
let shown = [];
let current = null;

function arrange() {
  const words = search.value.toLowerCase();
  const limit = most.value === "" ? 1 : Number(most.value);
  // Pictures without an eye come last, in both orders of confidence.
  const key = ({ dataset }) =>
    order.value === "0" ? dataset.number : dataset.confidence ? order.value * dataset.confidence : 2;
  shown = cards
    .filter((card) => card.querySelector(".file").textContent.toLowerCase().includes(words))
    .filter(({ dataset }) => !group.value || dataset.group === group.value)
    .filter(({ dataset }) => (dataset.confidence || 1) <= limit)
    .sort((a, b) => key(a) - key(b));
  grid.replaceChildren(...shown);
  counter.value = `${shown.length} of ${cards.length} pictures`;
  choose(shown[0]);
}

// The grid is one stop for the Tab key, and the arrows move inside it.
function choose(card) {
  if (current) current.tabIndex = -1;
  current = card;
  if (!card) return;
  card.tabIndex = 0;
  dialog.lastElementChild.replaceChildren(...card.cloneNode(true).childNodes);
}

function move(key) {
  const columns = dialog.open ? 1 : getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns };
  const step = { ...steps, Home: -Infinity, End: Infinity }[key];
  if (!step) return false;
  choose(shown[Math.min(Math.max(shown.indexOf(current) + step, 0), shown.length - 1)]);
  if (!dialog.open) current.focus();
  return true;
}

form.addEventListener("input", ({ target }) => target.type === "checkbox" || arrange());
form.addEventListener("submit", (event) => event.preventDefault());
grid.addEventListener("click", ({ target }) => {
  if (!target.closest(".card")) return;
  choose(target.closest(".card"));
  dialog.showModal();
});
dialog.querySelector("button").addEventListener("click", () => dialog.close());
dialog.addEventListener("close", () => current.focus());
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches("select, input:not([type=checkbox])")) return;
  if (/^[1-7]$/.test(key)) form.querySelectorAll("[type=checkbox]")[key - 1].checked ^= true;
  else if (key === "/" && !dialog.open) search.focus();
  else if (!((dialog.open || grid.contains(target)) && move(key))) return;
  event.preventDefault();
});
arrange();
