// Send changes one after another, say whether they are saved, and undo them.

import { post } from "./api.js";
import { byId, notify } from "./dom.js";
import { noteDecision } from "./list.js";
import { forget, show, withMaskImages } from "./pictures.js";
import { isShown, keyOf, state, update } from "./state.js";

let queue = Promise.resolve();
let pending = 0;
let hasFailed = false;
let hasChanged = false; // anything, in this page
const undoSteps = []; // for each saved change, a function that takes it back
const ownVersions = new Map(); // by picture, after this page's last change to it
const savedListeners = [];

export const onSaved = (listener) => savedListeners.push(listener);

function showStatus() {
  const [text, look] = pending ? ["Saving…", "note"] : hasFailed ? ["Not saved", "failed"] : ["Saved", "saved"];
  byId("saving").textContent = text;
  byId("saving").className = look;
}

// Resolves to whether it was saved. The server answers only once the change is on the disk.
export function enqueue(change) {
  if (pending++ === 0) {
    hasFailed = false;
    notify("");
  }
  showStatus();
  queue = queue.then(async () => {
    try {
      // What waited behind a failure was made on a picture that never came about.
      if (!hasFailed) await change();
    } catch (error) {
      hasFailed = true;
      notify(error.message);
    }
    pending--;
    showStatus();
    return !hasFailed;
  });
  return queue;
}

export function remember(undoStep) {
  hasChanged = true;
  undoSteps.push(undoStep);
}

async function send({ file, place }, version, request) {
  try {
    const view = await withMaskImages(await post("decide", { file, place, version, ...request }));
    ownVersions.set(keyOf({ file, place }), view.version);
    if (!view.frame_count) noteDecision({ file, place }, view.decision);
    return view;
  } catch (error) {
    if (error.isStale) reloadIfShown({ file, place });
    throw error;
  } finally {
    for (const listener of savedListeners) listener();
  }
}

function reloadIfShown(picture) {
  forget(picture);
  if (state.wanted && keyOf(state.wanted) === keyOf(picture)) show(picture);
}

export function decide(action, edits) {
  if (!isShown()) return Promise.resolve(false);
  const picture = state.picture;
  const target = { file: picture.file, place: picture.place };
  return enqueue(async () => {
    const before = picture.view.version;
    picture.view = await send(target, before, { action, edits });
    if (picture.view.version !== before) remember(() => undoOn(target, ownVersions.get(keyOf(target))));
    update({ eye: Math.max(Math.min(state.eye, (state.picture?.view.eyes.length ?? 0) - 1), 0) });
  });
}

export const correct = (edit) => decide("correct", [{ eye: state.eye, ...edit }]);

async function undoOn(target, version) {
  await send(target, version, { action: "undo" });
  forget(target);
  show(target);
}

// This page's last change, on whichever picture. Before the first, that of the shown picture.
// There is no redo, so one press too many must not go on into earlier work.
export function undo() {
  const picture = isShown() && !hasChanged && pending === 0 && state.picture;
  enqueue(() => (picture ? undoOn(picture, picture.view.version) : undoSteps.pop()?.()));
}

addEventListener("beforeunload", (event) => pending && event.preventDefault());
