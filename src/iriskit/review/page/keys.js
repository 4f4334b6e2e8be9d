// Run commands from keys and buttons, and show their keys.

import { COMMANDS } from "./commands.js";
import { byId, element } from "./dom.js";
import { finishNudging, nudge } from "./gestures.js";
import { toggleLayer } from "./panel.js";
import { LAYERS, onChange, state } from "./state.js";

const KEY_NAMES = {
  ArrowDown: "↓",
  ArrowUp: "↑",
  ArrowLeft: "←",
  ArrowRight: "→",
  Escape: "Esc",
  Delete: "Del",
  Backspace: "Del",
  PageDown: "PgDn",
  PageUp: "PgUp",
  "=": "+",
};
const DIRECTIONS = { "←": [-1, 0], "→": [1, 0], "↑": [0, -1], "↓": [0, 1] };
const OTHER_KEYS = [
  ["⇧ arrows", "Move the chosen handle, or else the picture"],
  ["⇧ drag", "Pan with any tool; Shift and the wheel pan a trace"],
  ["1 to 8", "Switch a layer"],
];

const capital = (key) => (key.length === 1 ? key.toUpperCase() : key);

function isTakenByField(event, key) {
  if (event.target.matches("input[type=range]")) return key in DIRECTIONS;
  if (!event.target.matches("input, select")) return false;
  if (key === "Esc" || event.key === "Enter") event.target.blur();
  return true;
}

addEventListener("keydown", (event) => {
  const key = KEY_NAMES[event.key] ?? event.key.toLowerCase();
  if (byId("help").open || isTakenByField(event, key)) return;
  const isBrowsers = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (isBrowsers && (key !== "z" || event.shiftKey)) return;
  const layer = Object.keys(LAYERS)[Number(key) - 1];
  // Through a still, the sideways arrows go as the others do.
  const fallback = { "→": COMMANDS.next, "←": COMMANDS.previous }[key];
  const command = Object.values(COMMANDS).find((one) => one.key === key && one.can()) ?? fallback;
  if (event.shiftKey && key in DIRECTIONS) nudge(...DIRECTIONS[key]);
  else if (layer) toggleLayer(layer);
  else if (!command) return;
  else if (command.repeats || !event.repeat) command.run();
  event.preventDefault();
});
addEventListener("keyup", finishNudging);
addEventListener("blur", finishNudging);
// After the pointer has let go of a slider, the arrows are for the pictures again.
addEventListener("pointerup", ({ target }) => target.type === "range" && target.blur());

const buttons = [...document.querySelectorAll("[data-command]")];
for (const button of buttons) {
  const command = COMMANDS[button.dataset.command];
  button.title ||= command.text;
  button.append(element(button.textContent ? "kbd" : "span", capital(command.key)));
  button.addEventListener("click", () => command.run());
}
for (const [key, text] of [...Object.values(COMMANDS).map(({ key, text }) => [capital(key), text]), ...OTHER_KEYS]) {
  const line = byId("keys").appendChild(element("div"));
  line.appendChild(element("dt")).append(element("kbd", key));
  line.append(element("dd", text));
}

onChange(() => {
  for (const button of buttons) {
    const name = button.dataset.command;
    button.disabled = !COMMANDS[name].can();
    if (["adjust", "trace", "add"].includes(name)) button.ariaPressed = state.tool === name;
    if (name === "bare") button.ariaPressed = state.isBare;
  }
});
