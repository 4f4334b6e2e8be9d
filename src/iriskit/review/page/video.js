// A video: its trace, stepping through its frames, and marking spans.

import { get, lastOnly, post } from "./api.js";
import { canvas, drawChart, frameAt, plotWidth } from "./chart.js";
import { byId, clamp, notify, pointIn } from "./dom.js";
import { noteDecision } from "./list.js";
import { show } from "./pictures.js";
import { enqueue, onSaved, remember } from "./saving.js";
import { onChange, state } from "./state.js";

const FEWEST_FRAMES = 10; // across the trace
const WHEEL_ZOOM = 0.003; // for each pixel of scrolling
const LEAST_DRAG = 4; // pixels; less is a click
const KIND_WORDS = { blink: "a blink", no_blink: "no blink", bad: "bad" };

let video = null; // `input` names it to the server
let pressed = null;

export const isVideo = () => video !== null;
const frame = () => state.wanted.place;
const report = (error) => notify(error.message);
const spanHere = () => video.marks.spans.findLast((span) => span.first <= frame() && frame() <= span.last);

function draw() {
  if (!video) return;
  drawChart({ ...video, frame: frame() });
  const here = spanHere();
  const marked = here && `Frames ${here.first} to ${here.last} are marked as ${KIND_WORDS[here.kind]}`;
  const selected = video.selection && `Frames ${video.selection.join(" to ")} are selected`;
  byId("span").textContent = selected || marked || "Drag along the trace to select";
}

const loadStretch = lastOnly(async (shown) => {
  const [first, last] = shown.range;
  const bins = clamp(Math.round(plotWidth()), 1, 4000);
  shown.stretch = await get("trace", { ...shown.input, first, last, bins }).catch(report);
  draw();
});

function setMarks(shown, marks) {
  shown.marks = marks;
  noteDecision({ file: shown.input.file, place: 0 }, marks.spans.length + marks.frames.length ? "marked" : null);
  draw();
}

const loadMarks = lastOnly((shown) => get("marks", shown.input).then((marks) => setMarks(shown, marks), report));

function setRange(first, count) {
  const length = Math.round(Math.min(Math.max(count, FEWEST_FRAMES), video.count));
  const start = clamp(Math.round(first), 0, video.count - length);
  video.range = [start, start + length - 1];
  draw();
  loadStretch(video);
}

const rangeLength = () => video.range[1] + 1 - video.range[0];

export function zoomTrace(factor, around = frame()) {
  const length = (factor > 1 ? Math.floor : Math.ceil)(rangeLength() / factor);
  if (length < FEWEST_FRAMES && rangeLength() <= FEWEST_FRAMES) return;
  setRange(around - (around - video.range[0]) * length / rangeLength(), length);
}

function goTo(wanted, direction = 1) {
  const { input: { file }, count } = video;
  const place = clamp(Math.floor(wanted), 0, count - 1);
  const ahead = [place + direction, place + 2 * direction].filter((next) => next >= 0 && next < count);
  show({ file, place }, () => ahead.map((next) => ({ file, place: next })));
}

export const step = (frames) => goTo(frame() + frames, Math.sign(frames));

// It asks anew, since the marks may not have come yet.
export async function goToLeastSure() {
  const shown = video;
  const marks = await get("marks", shown.input).catch(report);
  if (marks && video === shown) goTo(marks.least_sure ?? frame());
}

export function select(one, other) {
  video.selection = one === undefined ? null : [Math.min(one, other), Math.max(one, other)];
  draw();
}

export const selectFrom = () => select(frame(), Math.max(video.selection?.[1] ?? 0, frame()));
export const selectTo = () => select(Math.min(video.selection?.[0] ?? Infinity, frame()), frame());

async function changeSpans(shown, name, request) {
  const known = shown.marks.spans.map((span) => span.id);
  try {
    const marks = await post(name, { ...shown.input, known, ...request });
    setMarks(shown, marks);
    return marks.added;
  } catch (error) {
    if (error.isStale) loadMarks(shown);
    throw error;
  }
}

export function mark(kind) {
  const shown = video;
  const [first, last] = video.selection ?? [frame(), frame()];
  select();
  enqueue(async () => {
    await changeSpans(shown, "add-span", { first, last, kind });
    // Not by its id, which is another one once it was unmarked and that was undone.
    const isIt = (span) => span.first === first && span.last === last && span.kind === kind;
    remember(() => changeSpans(shown, "remove-span", { id: shown.marks.spans.findLast(isIt)?.id ?? 0 }));
  });
}

export function unmark() {
  const shown = video;
  const span = spanHere();
  if (!span) return notify("This frame lies in no marked span.");
  enqueue(async () => {
    await changeSpans(shown, "remove-span", { id: span.id });
    remember(() => changeSpans(shown, "add-span", span));
  });
}

// A damaged frame has no picture, but its video stays.
onChange(() => {
  const { picture, wanted } = state;
  if (video?.input.file !== wanted?.file) video = null;
  const view = picture?.file === wanted?.file && picture?.view;
  const isNew = view && view.frame_count && view.content !== video?.input.content;
  if (isNew) {
    const input = { file: picture.file, content: view.content };
    video = { input, count: view.frame_count, marks: { spans: [], frames: [] }, selection: null };
  }
  byId("video").hidden = !video;
  if (!video) return;
  if (isNew) {
    setRange(0, video.count);
    loadMarks(video);
  }
  if (frame() === video.drawnFrame) return;
  video.drawnFrame = frame();
  byId("frame").value = frame();
  const isInView = video.range[0] <= frame() && frame() <= video.range[1];
  if (isInView) draw();
  else setRange(frame() - rangeLength() / 2, rangeLength());
});
onSaved(() => video && loadMarks(video));

const frameUnder = (event) => clamp(Math.floor(frameAt(pointIn(canvas, event)[0], video.range)), ...video.range);

canvas.addEventListener("pointerdown", (event) => {
  canvas.setPointerCapture(event.pointerId);
  pressed = { x: event.clientX, frame: frameUnder(event) };
  select();
  goTo(pressed.frame);
});
canvas.addEventListener("pointermove", (event) => {
  if (!pressed || !video || (!video.selection && Math.abs(event.clientX - pressed.x) < LEAST_DRAG)) return;
  select(pressed.frame, frameUnder(event));
  goTo(frameUnder(event));
});
canvas.addEventListener("lostpointercapture", () => (pressed = null));
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const pans = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
  if (pans) setRange(video.range[0] + (event.deltaX || event.deltaY) / plotWidth() * rangeLength(), rangeLength());
  else zoomTrace(Math.exp(-event.deltaY * WHEEL_ZOOM), frameUnder(event));
}, { passive: false });
byId("frame").addEventListener("change", ({ target }) => goTo(target.valueAsNumber || 0));
new ResizeObserver(() => video && loadStretch(video)).observe(canvas);
