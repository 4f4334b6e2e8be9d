// Zoom and pan, and the picture itself.

import { byId, clamp, cleared } from "./dom.js";
import { currentEye, onChange, state, update } from "./state.js";

const EYE_RADII = 5; // across the stage, when it is zoomed to an eye
const SMALL_IRIS = 40; // pixels of the screen; with a smaller radius, a picture opens zoomed in
const CRISP_FROM = 4; // times enlarged, from where single pixels are shown

const canvas = byId("pixels");
// A point (x, y) of the picture lies at (left + scale * x, top + scale * y) on the stage.
export const camera = { scale: 1, left: 0, top: 0 };
let framed = null; // the file that the camera was set for
let drawn = [];

export const toStage = ([x, y]) => [camera.left + camera.scale * x, camera.top + camera.scale * y];
export const toPicture = ([x, y]) => [(x - camera.left) / camera.scale, (y - camera.top) / camera.scale];

// Pixels have whole coordinates at their centres.
export function drawImage(context, image, left, top) {
  context.imageSmoothingEnabled = camera.scale < CRISP_FROM;
  // The better quality is slow, and only a strong reduction needs it.
  context.imageSmoothingQuality = camera.scale < 0.5 ? "medium" : "low";
  context.drawImage(image, ...toStage([left - 0.5, top - 0.5]), image.width * camera.scale, image.height * camera.scale);
}

function lookAt([x, y], width, height) {
  camera.scale = Math.min(canvas.clientWidth / width, canvas.clientHeight / height);
  camera.left = canvas.clientWidth / 2 - camera.scale * x;
  camera.top = canvas.clientHeight / 2 - camera.scale * y;
}

function lookAtWhole() {
  const { width, height } = state.picture.view;
  lookAt([(width - 1) / 2, (height - 1) / 2], width, height);
}

function lookAtEyes(places) {
  const edges = (axis) =>
    places.flatMap((place) => [-1, 1].map((sign) => place[axis] + sign * place[2] * EYE_RADII / 2));
  const [left, right] = [Math.min(...edges(0)), Math.max(...edges(0))];
  const [top, bottom] = [Math.min(...edges(1)), Math.max(...edges(1))];
  lookAt([(left + right) / 2, (top + bottom) / 2], right - left, (bottom - top) * 0.7);
}

function frame() {
  lookAtWhole();
  const places = state.picture.view.eyes.map((eye) => eye.place).filter(Boolean);
  // A lone small eye may be a wrong find, which only the whole picture shows.
  if (places.length > 1 && places.every((place) => place[2] * camera.scale < SMALL_IRIS)) lookAtEyes(places);
}

export function showWhole() {
  if (state.picture) lookAtWhole();
  update();
}

export function zoomToEye() {
  if (currentEye()?.place) lookAtEyes([currentEye().place]);
  update();
}

export function zoom(factor, around = [canvas.clientWidth / 2, canvas.clientHeight / 2]) {
  const [x, y] = toPicture(around);
  camera.scale = clamp(camera.scale * factor, 0.02, 80);
  camera.left = around[0] - camera.scale * x;
  camera.top = around[1] - camera.scale * y;
  update();
}

export function pan(dx, dy) {
  camera.left += dx;
  camera.top += dy;
  update();
}

function adjustLevels() {
  const factor = (id) => 2 ** byId(id).valueAsNumber;
  canvas.style.filter = `brightness(${factor("brightness")}) contrast(${factor("contrast")})`;
}

onChange(() => {
  const { picture } = state;
  const scene = picture && `${picture.view.width} ${picture.view.height} ${picture.file}`;
  if (picture && scene !== framed) frame();
  framed = scene;
  const now = [picture?.image, camera.scale, camera.left, camera.top];
  if (now.every((value, index) => value === drawn[index])) return;
  drawn = now;
  const context = cleared(canvas);
  if (picture) drawImage(context, picture.image, 0, 0);
});

new ResizeObserver(() => {
  framed = null;
  drawn = [];
  update();
}).observe(canvas);
for (const id of ["brightness", "contrast"]) byId(id).addEventListener("input", adjustLevels);
