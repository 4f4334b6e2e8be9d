// Draw the masks, outlines and handles that the server gave, and the gesture that is under way.

import { byId, cleared } from "./dom.js";
import { camera, drawImage, toStage } from "./stage.js";
import { BRUSHES, onChange, PARTS, state } from "./state.js";

const MASK_OPACITY = { sclera: 0.16, iris: 0.16, pupil: 0.2, eyelashes: 0.45, reflections: 0.5 }; // as faint as shows
const MOVING_HANDLE = 4; // of an ellipse, which is drawn as a square

export const isVisible = (part) => !state.isBare && !state.hiddenLayers.has(part.endsWith("lid") ? "lids" : "ellipses");

function stroke(context, points, ink, width, dashes = []) {
  context.beginPath();
  for (const point of [points[0], ...points]) context.lineTo(...toStage(point));
  Object.assign(context, { strokeStyle: ink, lineWidth: width, lineCap: "round", lineJoin: "round" });
  context.setLineDash(dashes);
  context.stroke();
}

function circle(context, centre, radius, ink, dashes = []) {
  context.beginPath();
  context.arc(...toStage(centre), radius * camera.scale, 0, 2 * Math.PI);
  Object.assign(context, { strokeStyle: ink, lineWidth: 1.5 });
  context.setLineDash(dashes);
  context.stroke();
}

function drawMasks(context, eye) {
  for (const [name, mask] of Object.entries(eye.masks)) {
    const isPainting = state.tool === "paint";
    if (state.hiddenLayers.has(name) && !(isPainting && state.brush === name)) continue;
    context.globalAlpha = Math.max(MASK_OPACITY[name], isPainting ? 0.35 : 0);
    drawImage(context, mask.image, mask.left, mask.top);
  }
  context.globalAlpha = 1;
}

function drawHandles(context, part, handles) {
  context.setLineDash([]);
  handles.forEach((handle, index) => {
    const [x, y] = toStage(handle);
    const isChosen = part === state.part && index === state.handle;
    const size = isChosen ? 6 : 4;
    context.beginPath();
    if (index === MOVING_HANDLE) context.rect(x - size, y - size, 2 * size, 2 * size);
    else context.arc(x, y, size, 0, 2 * Math.PI);
    Object.assign(context, { fillStyle: isChosen ? "#fff" : PARTS[part].ink, strokeStyle: "#000", lineWidth: 1 });
    context.fill();
    context.stroke();
  });
}

function drawEye(context, eye, isChosen) {
  drawMasks(context, eye);
  if (eye.is_shut && eye.place) circle(context, eye.place, eye.place[2], "#fff", [3, 6]);
  for (const [part, stored] of Object.entries(eye.parts).filter(([part]) => isVisible(part))) {
    const isMoving = isChosen && state.gesture?.part === part;
    const shown = (isMoving && state.gesture.preview) || stored;
    stroke(context, shown.line, PARTS[part].ink, isChosen && part === state.part ? 1.75 : 1.1);
    if (isChosen && state.tool === "adjust") drawHandles(context, part, shown.handles);
  }
}

function drawGesture(context) {
  const { gesture, pointer, tool } = state;
  const radius = byId("radius").valueAsNumber;
  if (gesture?.do === "trace") stroke(context, gesture.points, "#fff", 2);
  if (gesture?.do === "add") {
    const [[x, y], [edgeX, edgeY]] = [gesture.centre, gesture.edge];
    circle(context, gesture.centre, Math.hypot(edgeX - x, edgeY - y), PARTS.limbus.ink);
  }
  if (gesture?.do === "paint") {
    context.globalAlpha = 0.5;
    stroke(context, gesture.points, BRUSHES[gesture.brush].ink, 2 * gesture.radius * camera.scale);
    context.globalAlpha = 1;
  }
  if (tool === "paint" && pointer) circle(context, pointer, radius, BRUSHES[state.brush].ink);
}

let isDue = false;

// Once for each frame of the screen, however often it is asked for.
export function drawOverlay() {
  if (!isDue) requestAnimationFrame(draw);
  isDue = true;
}

function draw() {
  isDue = false;
  const context = cleared(byId("overlay"));
  if (!state.picture) return;
  const { eyes, model } = state.picture.view;
  if (!state.isBare) {
    const modelParts = state.hiddenLayers.has("model") ? [] : model.flatMap(Object.values);
    for (const { line } of modelParts) stroke(context, line, "#fff", 1, [4, 4]);
    eyes.forEach((eye, index) => drawEye(context, eye, index === state.eye));
  }
  drawGesture(context);
}

onChange(drawOverlay);
