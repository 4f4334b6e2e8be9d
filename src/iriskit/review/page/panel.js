// The picture's caption, and the choice of eye, outline, brush and layers.

import { byId, element } from "./dom.js";
import { BRUSHES, currentEye, isShown, LAYERS, onChange, PARTS, state, update } from "./state.js";

export function toggleLayer(name) {
  if (!state.hiddenLayers.delete(name)) state.hiddenLayers.add(name);
  update({ isBare: false });
}

function choices(id, table, choose) {
  return Object.entries(table).map(([name, { label, ink }]) => {
    const button = byId(id).appendChild(element("button", label, "inked"));
    button.style.setProperty("--ink", ink);
    button.addEventListener("click", () => choose(name));
    return [name, button];
  });
}

// An outline that is not there has no handles, so choosing it starts to trace it.
const parts = choices("parts", PARTS, (part) => {
  update({ part, handle: null, tool: currentEye().shapes[part] && state.tool !== "trace" ? "adjust" : "trace" });
});
const brushes = choices("brushes", BRUSHES, (brush) => update({ tool: "paint", brush }));
const layers = choices("layers", LAYERS, toggleLayer);
let listedEyes;

function listEyes(eyes) {
  const buttons = (eyes ?? []).map((eye, index) => {
    const outcome = eye.is_shut ? "shut" : eye.is_edited ? "edited" : eye.confidence?.toFixed(2);
    const button = element("button", [`Eye ${index + 1}`, eye.side, outcome].filter(Boolean).join(" · "));
    button.addEventListener("click", () => update({ eye: index, handle: null }));
    return button;
  });
  byId("eyes").replaceChildren(...(buttons.length ? buttons : [element("span", "None", "note")]));
}

function factsOf({ place, view }) {
  const facts = [`${view.width} × ${view.height}`];
  if (!view.frame_count) return facts;
  facts.push(`frame ${place} of ${view.frame_count}`, view.rows[0]?.time_s?.toFixed(3).concat(" s"));
  for (const row of view.rows) {
    const size = row.pupil_diameter_mm?.toFixed(2).concat(" mm") ?? row.pupil_diameter?.toFixed(1).concat(" px");
    const found = row.blink ? "blink" : size ?? row.state;
    facts.push(found && view.decision === "corrected" ? `the model had: ${found}` : found);
  }
  return facts.filter(Boolean);
}

function hint() {
  if (!state.picture) return "";
  if (state.tool === "add") return "Drag from the middle of the iris to its edge";
  if (state.tool === "trace") return `Draw along what shows of the ${PARTS[state.part].label.toLowerCase()}`;
  if (state.tool === "paint") return "Paint. Shift pans, and Esc ends.";
  if (!currentEye()) return "No eye. Accept if that is right, or add one.";
  if (!currentEye().is_shut) return "";
  return currentEye().place ? "This eye is shut" : "Shut. If it is open, add it. To train on it as shut, add it and press Shut.";
}

onChange(() => {
  const { picture } = state;
  const eye = currentEye();
  const hasOpenEye = Boolean(eye) && !eye.is_shut;
  const decision = picture ? picture.view.decision ?? "undecided" : "";
  byId("file").textContent = (picture ?? state.wanted)?.file ?? "";
  byId("verdict").textContent = decision;
  byId("verdict").className = `badge ${decision}`;
  byId("facts").textContent = picture ? factsOf(picture).join(" · ") : "";
  byId("hint").textContent = hint();
  byId("problem").textContent = state.problem;
  byId("problem").hidden = !state.problem;
  byId("stage").classList.toggle("loading", !isShown());

  if (picture?.view.eyes !== listedEyes) listEyes(listedEyes = picture?.view.eyes);
  byId("eyes").querySelectorAll("button").forEach((button, index) => (button.ariaPressed = index === state.eye));
  for (const [name, button] of parts) {
    button.disabled = !hasOpenEye;
    button.ariaPressed = hasOpenEye && name === state.part;
    button.classList.toggle("unseen", hasOpenEye && !eye.shapes[name]);
  }
  for (const [name, button] of brushes) {
    button.disabled = !hasOpenEye;
    button.ariaPressed = state.tool === "paint" && name === state.brush;
  }
  for (const [name, button] of layers) button.ariaPressed = !state.hiddenLayers.has(name);
});
