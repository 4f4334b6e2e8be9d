// Sorts the table of folders, and searches for a folder's files.

const table = document.querySelector("#folders table");
const names = new Intl.Collator("en", { numeric: true });

function compare(one, other, column, direction) {
  const [first, second] = [one, other].map((row) => row.cells[column].textContent);
  if (column === 0) return direction * names.compare(first, second);
  if (!first || !second) return second.length - first.length; // empty cells come last
  return direction * (Number(first.replaceAll(",", "")) - Number(second.replaceAll(",", "")));
}

function sortBy(heading) {
  const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction === 1 ? "ascending" : "descending");
  const [body] = table.tBodies;
  const rows = [...body.rows];
  rows.sort((one, other) => compare(one, other, heading.cellIndex, direction));
  body.replaceChildren(...rows);
}

function searchFor(path) {
  history.pushState(null, "", "#files"); // so that Back leads to the table, and undoes the search
  const search = document.getElementById("search");
  search.value = path;
  search.dispatchEvent(new Event("input", { bubbles: true }));
  document.getElementById("files").scrollIntoView();
}

table?.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  if (table.tHead.contains(button)) sortBy(button.parentElement);
  else searchFor(button.value);
});
