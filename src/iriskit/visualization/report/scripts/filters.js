// Keeps the filters in the browser's history, so that Back and Reload restore them.
// Whenever they may have changed, the form gets the event "filter".

const form = document.getElementById("filters");
const fields = [...form.querySelectorAll("[name]")];

function propertyOf(field) {
  return field.type === "checkbox" ? "checked" : "value";
}

function save() {
  const entries = fields.map((field) => [field.name, field[propertyOf(field)]]);
  history.replaceState(Object.fromEntries(entries), "");
}

function restore() {
  // A link to a section makes an entry without a state, which takes the filters as they are.
  for (const field of fields) {
    const value = history.state?.[field.name];
    if (value !== undefined) field[propertyOf(field)] = value;
  }
  save();
  form.dispatchEvent(new Event("filter"));
}

form.addEventListener("input", (event) => {
  if (event.target.type !== "checkbox") form.dispatchEvent(new Event("filter"));
  save();
});
form.addEventListener("submit", (event) => event.preventDefault());
window.addEventListener("popstate", restore);
window.addEventListener("pageshow", restore);
restore();
