// Moves among the cards by keyboard, and enlarges one.

const grid = document.getElementById("cards");
const dialog = document.querySelector("dialog");
const layers = [...document.querySelectorAll("#layers input")];
let current = null;

// The grid is one stop for the Tab key, and the arrows move inside it.
function choose(card) {
  if (current) current.tabIndex = -1;
  current = card;
  if (!card) return;
  card.tabIndex = 0;
  // An outline leads the eye, so the picture is also shown without.
  const plain = card.querySelector("svg").cloneNode(true);
  plain.classList.add("plain");
  dialog.querySelector(".enlarged").replaceChildren(plain, ...card.cloneNode(true).children);
}

// Returns whether the key is one that moves.
function move(key) {
  const columns = dialog.open ? 1 : getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns };
  const step = { ...steps, Home: -Infinity, End: Infinity }[key];
  if (!step) return false;
  const cards = [...grid.children];
  choose(cards[Math.min(Math.max(cards.indexOf(current) + step, 0), cards.length - 1)]);
  if (!dialog.open) current.focus();
  return true;
}

// Returns whether the key is one of the page's.
function press(key, target) {
  if (/^[1-7]$/.test(key)) {
    layers[Number(key) - 1].click();
    return true;
  }
  if (key === "/" && !dialog.open) {
    document.getElementById("search").focus();
    return true;
  }
  return (dialog.open || grid.contains(target)) && move(key);
}

grid.addEventListener("arranged", () => {
  dialog.close();
  choose(grid.firstElementChild);
});
grid.addEventListener("click", (event) => {
  const card = event.target.closest(".card");
  if (!card) return;
  choose(card);
  dialog.showModal();
});
for (const button of dialog.querySelectorAll("button")) {
  button.addEventListener("click", () => move(button.value) || dialog.close());
}
dialog.addEventListener("close", () => current?.focus());
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("select, input:not([type=checkbox])")) return;
  if (press(event.key, event.target)) event.preventDefault();
});
