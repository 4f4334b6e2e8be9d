// Each command, with its key. The buttons and the list of keys are made from this table.

import { byId } from "./dom.js";
import { addInMiddle, nextHandle } from "./gestures.js";
import { move } from "./list.js";
import { correct, decide, undo } from "./saving.js";
import { showWhole, zoom, zoomToEye } from "./stage.js";
import { BRUSHES, currentEye, isShown, PARTS, state, update } from "./state.js";
import * as video from "./video.js";

const ZOOM_STEP = 1.4;
const SIDES = [null, "left", "right"];

const after = (value, values) => values[(values.indexOf(value) + 1) % values.length];
const hasEye = () => Boolean(currentEye());
const hasOpenEye = () => hasEye() && !currentEye().is_shut;
const hasPicture = () => Boolean(state.picture);

async function decideAndGoOn(action) {
  const picture = state.picture;
  const isSaved = await decide(action);
  if (!isSaved || state.picture !== picture || !isShown()) return;
  if (video.isVideo()) video.step(1);
  else move(1);
}

function slide(id, steps) {
  byId(id).stepUp(steps);
  byId(id).dispatchEvent(new Event("input"));
  update();
}

function resetLevels() {
  for (const id of ["brightness", "contrast"]) byId(id).value = 0;
  slide("contrast", 0);
}

function cancel() {
  if (video.isVideo()) video.select();
  update({ tool: "adjust", gesture: null, handle: null });
}

const paint = () => update({ tool: "paint", brush: state.tool === "paint" ? after(state.brush, Object.keys(BRUSHES)) : state.brush });
const nextEye = () => update({ eye: (state.eye + 1) % state.picture.view.eyes.length, handle: null });
const nextPart = () => update({ part: after(state.part, Object.keys(PARTS)), handle: null });

// A command `repeats` while its key is held. No decision does.
const command = (key, text, run, can = () => true) => ({ key, text, run, can });
const repeating = (...fields) => ({ ...command(...fields), repeats: true });
const inVideo = (make, key, text, run) => make(key, text, run, video.isVideo);

export const COMMANDS = {
  next: repeating("↓", "Next picture", () => move(1)),
  previous: repeating("↑", "Previous picture", () => move(-1)),
  accept: command("a", "Accept, and go on", () => decideAndGoOn("accept"), hasPicture),
  reject: command("r", "Reject, and go on", () => decideAndGoOn("reject"), hasPicture),
  undo: command("z", "Undo; Ctrl+Z does too", undo),
  clear: command("c", "Clear the decision", () => decide("clear"), () => Boolean(state.picture?.view.decision)),
  search: command("/", "Find a file", () => byId("filters").elements.name.select()),

  nextEye: command("e", "Next eye", nextEye, hasEye),
  add: command("n", "Add an eye; again, to put it in the middle", () => (state.tool === "add" ? addInMiddle() : update({ tool: "add" })), hasPicture),
  shut: command("s", "The eye is shut", () => correct({ do: "shut" }), () => hasPicture() && !currentEye()?.is_shut),
  remove: command("x", "Remove the eye", () => correct({ do: "remove" }), hasEye),
  side: command("l", "Its side: left, right or unknown", () => correct({ do: "side", side: after(currentEye().side, SIDES) }), hasEye),
  nextPart: command("q", "Next outline", nextPart, hasOpenEye),
  nextHandle: command("h", "Next handle of the outline", nextHandle, hasOpenEye),
  adjust: command("d", "Drag handles", cancel),
  trace: command("t", "Trace the outline anew", () => update({ tool: "trace" }), hasOpenEye),
  unseen: command("u", "The outline cannot be seen", () => correct({ do: "set", part: state.part, shape: null }), () => Boolean(currentEye()?.shapes[state.part])),
  paint: command("p", "Paint; again, for the next brush", paint, hasOpenEye),
  smaller: repeating("[", "Smaller brush", () => slide("radius", -2)),
  larger: repeating("]", "Larger brush", () => slide("radius", 2)),
  cancel: command("Esc", "Drop the tool, handle or selection", cancel),

  whole: command("w", "The whole picture", showWhole),
  zoomToEye: command("f", "Zoom to the eye", zoomToEye, hasEye),
  zoomIn: repeating("+", "Zoom in, as the wheel does", () => zoom(ZOOM_STEP)),
  zoomOut: repeating("-", "Zoom out", () => zoom(1 / ZOOM_STEP)),
  bare: command("v", "Hide or show all layers", () => update({ isBare: !state.isBare })),
  brighter: repeating("g", "Brighter", () => slide("brightness", 5)),
  harder: repeating("k", "More contrast", () => slide("contrast", 5)),
  resetLevels: command("0", "Brightness and contrast as they were", resetLevels),

  step: inVideo(repeating, "→", "Next frame", () => video.step(1)),
  stepBack: inVideo(repeating, "←", "Previous frame", () => video.step(-1)),
  leap: inVideo(repeating, "PgDn", "25 frames on", () => video.step(25)),
  leapBack: inVideo(repeating, "PgUp", "25 frames back", () => video.step(-25)),
  leastSure: inVideo(command, "j", "The least sure undecided frame", video.goToLeastSure),
  traceIn: inVideo(repeating, ".", "Zoom into the trace, as the wheel does", () => video.zoomTrace(2)),
  traceOut: inVideo(repeating, ",", "Zoom out of the trace", () => video.zoomTrace(0.5)),
  spanFrom: inVideo(command, "i", "Select from this frame", video.selectFrom),
  spanTo: inVideo(command, "o", "Select up to this frame", video.selectTo),
  blink: inVideo(command, "b", "Mark as a blink", () => video.mark("blink")),
  noBlink: inVideo(command, "y", "Mark as no blink", () => video.mark("no_blink")),
  bad: inVideo(command, "m", "Mark as bad", () => video.mark("bad")),
  unmark: inVideo(command, "Del", "Take this frame's span off", video.unmark),
  help: command("?", "These keys", () => byId("help").showModal()),
};
