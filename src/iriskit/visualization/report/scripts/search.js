// Finds files in the run's index, and marks the cards of those that it finds as `data-found`.

const MOST_LISTED = 100;

const form = document.getElementById("filters");
const search = document.getElementById("search");
const panel = document.getElementById("found");
const indexes = [...document.querySelectorAll(".index")];
const cards = [...document.querySelectorAll(".card")];
const pictured = new Set(cards.map((card) => card.title));
const listedCount = indexes.reduce((sum, index) => sum + Number(index.dataset.listed), 0);
const leftOutCount = indexes.reduce((sum, index) => sum + Number(index.dataset.leftOut), 0);
let unpacking = null;

// Text without what differs between two ways to write one name: case, accents, the Unicode form,
// spaces, invisible characters, quotation marks, and the kind of slash.
function folded(text) {
  return text
    .normalize("NFKD")
    .toLowerCase()
    .toUpperCase()
    .replace(/[\u0300-\u036f]|[\s\p{Cf}"'‘’“”]/gu, "")
    .replaceAll("\\", "/");
}

// A pasted path may be longer than the run's, which is often relative.
function matches(key, query) {
  return key.includes(query) || query.endsWith(`/${key}`);
}

async function unpacked(index) {
  const bytes = Uint8Array.from(atob(index.textContent), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const lines = (await new Response(stream).text()).split("\n").slice(0, -1);
  return lines.map((line) => {
    const [path, outcome] = JSON.parse(line);
    return { path, outcome, key: folded(path) };
  });
}

function counted(count) {
  return `${count.toLocaleString("en")} ${count === 1 ? "file" : "files"}`;
}

function verdict(count) {
  if (!count && !leftOutCount) return "No file of this run has that in its path.";
  const parts = [`${counted(count)} found.`];
  if (count > MOST_LISTED) parts.push(`The first ${MOST_LISTED} are listed.`);
  if (leftOutCount) {
    parts.push(`This page has room for the names of ${counted(listedCount)}.`);
    parts.push(`Look for the other ${counted(leftOutCount)} in results.csv or iriskit review.`);
  }
  return parts.join(" ");
}

function rowOf(file) {
  const row = document.createElement("tr");
  const name = document.createElement("bdi");
  name.textContent = file.path;
  row.insertCell().append(name);
  row.insertCell().textContent = file.outcome;
  row.insertCell().textContent = pictured.has(file.path) ? "in the sample" : "not in the sample";
  return row;
}

async function listFiles(query) {
  panel.querySelector("p").textContent = "Searching…";
  panel.hidden = false;
  unpacking ??= Promise.all(indexes.map(unpacked)).then((lists) => lists.flat());
  const files = await unpacking;
  if (query !== folded(search.value)) return;
  const found = files.filter((file) => matches(file.key, query));
  // Whole names come first, or 1.png could be lost among 11.png, 21.png and so on.
  const isWholeName = (file) => file.key === query || file.key.endsWith(`/${query}`);
  const inOrder = found.filter(isWholeName).concat(found.filter((file) => !isWholeName(file)));
  panel.querySelector("p").textContent = verdict(found.length);
  panel.querySelector("tbody").replaceChildren(...inOrder.slice(0, MOST_LISTED).map(rowOf));
}

form.addEventListener("filter", () => {
  const query = folded(search.value);
  for (const card of cards) card.toggleAttribute("data-found", matches(folded(card.title), query));
  if (query) listFiles(query);
  else panel.hidden = true;
});
