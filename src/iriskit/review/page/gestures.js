// What the pointer does on the picture, and the keys that stand in for it.

import { lastOnly, post } from "./api.js";
import { byId, pointIn } from "./dom.js";
import { drawOverlay, isVisible } from "./overlay.js";
import { correct } from "./saving.js";
import { camera, pan, toPicture, toStage, zoom } from "./stage.js";
import { currentEye, isShown, state, update } from "./state.js";

const GRIP = { mouse: 10, pen: 12, touch: 22 }; // pixels of the screen around a handle
const LEAST_DRAG = 2; // pixels of the screen; less is a click, which changes nothing
const WHEEL_ZOOM = 0.002; // for each pixel of scrolling
const NUDGE = 2; // pixels of the screen

const canvas = byId("overlay");
const pointers = new Map(); // those that are down, with their places on the stage
let active = null; // the gesture that follows the pointer
let pressedAt = null;
let hasMoved = false;

const distance = ([x, y], [otherX, otherY]) => Math.hypot(x - otherX, y - otherY);

function nearestHandle(spot, reach, wanted = isVisible) {
  let nearest = null;
  for (const [part, { handles }] of Object.entries(currentEye()?.parts ?? {}).filter(([part]) => wanted(part))) {
    handles.forEach((point, handle) => {
      const away = distance(toStage(point), spot);
      if (away < (nearest?.away ?? reach)) nearest = { part, handle, point, away };
    });
  }
  return nearest;
}

const preview = lastOnly(async (gesture, shapes) => {
  const { part, handle, to } = gesture;
  // Where no shape fits, the last one stays. Saving then says why.
  gesture.preview = await post("preview", { shapes, edit: { do: "drag", part, handle, to } }).catch(() => gesture.preview);
  drawOverlay();
});

function begin(spot, pointerType) {
  const point = toPicture(spot);
  const { tool, part, brush } = state;
  if (tool === "add") return { do: "add", centre: point, edge: point };
  if (tool === "trace") return { do: "trace", part, points: [point] };
  if (tool === "paint") return { do: "paint", brush, radius: byId("radius").valueAsNumber, points: [point] };
  const gripped = nearestHandle(spot, GRIP[pointerType] ?? GRIP.mouse);
  if (!gripped) return null;
  update({ part: gripped.part, handle: gripped.handle });
  return { do: "drag", part: gripped.part, handle: gripped.handle, from: gripped.point, to: gripped.point };
}

function follow(spot) {
  const point = toPicture(spot);
  active.points?.push(point);
  if (active.do === "add") active.edge = point;
  if (active.do === "drag") {
    active.to = active.from.map((value, axis) => value + (spot[axis] - pressedAt[axis]) / camera.scale);
    preview(active, currentEye().shapes);
  }
}

async function finish(gesture) {
  const picture = state.picture;
  const isSaved = await correct({ ...gesture, preview: undefined, from: undefined });
  if (state.gesture === gesture) update({ gesture: null });
  if (!isSaved || state.picture !== picture) return;
  if (gesture.do === "add") update({ tool: "adjust", eye: picture.view.eyes.length - 1, part: "pupil" });
  if (gesture.do === "trace") update({ tool: "adjust" });
  // An ellipse's axes may have swapped, and their handles' numbers with them.
  if (gesture.do === "drag" && state.part === gesture.part) {
    update({ handle: nearestHandle(toStage(gesture.to), Infinity, (part) => part === gesture.part)?.handle });
  }
}

function chooseEyeAt(spot) {
  const isUnder = ({ place }) => place && distance(place, toPicture(spot)) < 2 * place[2];
  const eye = state.picture?.view.eyes.findIndex(isUnder) ?? -1;
  update({ handle: null, eye: eye < 0 ? state.eye : eye });
}

canvas.addEventListener("pointerdown", (event) => {
  canvas.setPointerCapture(event.pointerId);
  pressedAt = pointIn(canvas, event);
  pointers.set(event.pointerId, pressedAt);
  hasMoved = false;
  const edits = event.button === 0 && !event.shiftKey && pointers.size === 1 && isShown();
  active = edits ? begin(pressedAt, event.pointerType) : null;
  update({ gesture: active });
});

canvas.addEventListener("pointermove", (event) => {
  const spot = pointIn(canvas, event);
  const last = pointers.get(event.pointerId);
  state.pointer = toPicture(spot);
  const idleCursor = nearestHandle(spot, GRIP.mouse) ? "move" : "grab";
  canvas.style.cursor = state.tool === "adjust" ? idleCursor : "crosshair";
  if (last) {
    pointers.set(event.pointerId, spot);
    hasMoved ||= distance(spot, pressedAt) > LEAST_DRAG;
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (other) zoom(distance(spot, other) / Math.max(distance(last, other), 1), other);
    else if (!active) pan(spot[0] - last[0], spot[1] - last[1]);
    else if (active === state.gesture) follow(spot);
  }
  if (last || state.tool === "paint") drawOverlay();
});

canvas.addEventListener("pointerup", (event) => {
  pointers.delete(event.pointerId);
  const gesture = active === state.gesture ? active : null; // Esc or another picture drops it
  active = null;
  if (gesture && (hasMoved || gesture.do === "paint")) finish(gesture);
  else if (gesture) update({ gesture: null });
  else if (!hasMoved) chooseEyeAt(pressedAt);
});

canvas.addEventListener("pointercancel", (event) => {
  pointers.delete(event.pointerId);
  update({ gesture: null });
});
canvas.addEventListener("pointerleave", () => update({ pointer: null }));
canvas.addEventListener("contextmenu", (event) => event.preventDefault());
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoom(Math.exp(-event.deltaY * WHEEL_ZOOM), pointIn(canvas, event));
}, { passive: false });

export function nextHandle() {
  const handles = currentEye()?.parts[state.part]?.handles;
  if (handles) update({ tool: "adjust", handle: ((state.handle ?? -1) + 1) % handles.length });
}

// Moves the chosen handle, or else the picture. `finishNudging` saves the move.
export function nudge(dx, dy) {
  const { part, handle } = state;
  const point = currentEye()?.parts[part]?.handles[handle];
  if (!point) return pan(-20 * dx, -20 * dy);
  if (state.gesture && !state.gesture.isNudge) return; // the last move is being saved
  const gesture = state.gesture ?? { do: "drag", part, handle, to: point, isNudge: true };
  gesture.to = [gesture.to[0] + NUDGE * dx / camera.scale, gesture.to[1] + NUDGE * dy / camera.scale];
  update({ gesture });
  preview(gesture, currentEye().shapes);
}

export function finishNudging() {
  if (!state.gesture?.isNudge) return;
  state.gesture.isNudge = undefined;
  finish(state.gesture);
}

// For the keyboard: an eye in the middle of the view, to be moved by its handles.
export function addInMiddle() {
  const [x, y] = [canvas.clientWidth / 2, canvas.clientHeight / 2];
  finish({ do: "add", centre: toPicture([x, y]), edge: toPicture([x, 0.6 * y]) });
}
