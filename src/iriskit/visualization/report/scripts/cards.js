// Filters and sorts the cards. The grid then gets the event "arranged".

const AFTER_EVERY_EYE = 2; // sorts after any confidence

const form = document.getElementById("filters");
const grid = document.getElementById("cards");
const cards = [...grid.children];
const { group, most, order } = form.elements;

function isWanted(card) {
  const isInGroup = !group.value || card.dataset.group === group.value;
  const isUnsureEnough = !most.value || Number(card.dataset.confidence || 1) <= Number(most.value);
  return card.hasAttribute("data-found") && isInGroup && isUnsureEnough;
}

function rank(card) {
  const { number, confidence } = card.dataset;
  if (order.value === "table") return Number(number);
  if (!confidence) return AFTER_EVERY_EYE;
  return order.value === "rising" ? Number(confidence) : -Number(confidence);
}

form.addEventListener("filter", () => {
  const shown = cards.filter(isWanted).sort((one, other) => rank(one) - rank(other));
  grid.replaceChildren(...shown);
  document.getElementById("shown").value = `${shown.length} of ${cards.length} pictures`;
  grid.dispatchEvent(new Event("arranged"));
});
