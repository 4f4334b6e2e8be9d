// Draw a stretch of a video's trace.

import { byId, cleared } from "./dom.js";

const MARGIN = { left: 46, right: 10, top: 8, bottom: 34 }; // pixels
const STRIP = 10; // pixels high, for a person's marks
const TICK_GAP = 110; // pixels
const EYE_INKS = ["--accent", "--good", "--quiet", "--text"];
const MARK_INKS = { blink: "--blink", no_blink: "--good", bad: "--bad", accepted: "--good", corrected: "--accent", rejected: "--bad" };

export const canvas = byId("trace");
export const plotWidth = () => Math.max(canvas.clientWidth - MARGIN.left - MARGIN.right, 1);

// With a fraction. A frame reaches from its number to the next.
export const frameAt = (x, [first, last]) => first + (x - MARGIN.left) / plotWidth() * (last + 1 - first);

export function drawChart({ stretch, range, marks, selection, frame }) {
  const context = cleared(canvas);
  const style = getComputedStyle(canvas);
  const ink = (name) => style.getPropertyValue(name);
  const bottom = canvas.clientHeight - MARGIN.bottom;
  const xOf = (at) => MARGIN.left + (at - range[0]) / (range[1] + 1 - range[0]) * plotWidth();
  const shade = (first, stop, colour, opacity, top = MARGIN.top, height = bottom - MARGIN.top) => {
    Object.assign(context, { fillStyle: colour, globalAlpha: opacity });
    const left = Math.round(xOf(first));
    context.fillRect(left, top, Math.max(Math.round(xOf(stop)) - left, 1), height);
    context.globalAlpha = 1;
  };
  if (!stretch) return;

  const sizes = stretch.eyes.flatMap((eye) => [...eye.low, ...eye.high]).filter((size) => size !== null);
  const low = Math.min(...sizes);
  const high = Math.max(...sizes, low + 0.1);
  const yOf = (size) => bottom - 3 - (size - low) / (high - low) * (bottom - MARGIN.top - 6);
  const stopOf = (bin) => stretch.frames[bin + 1] ?? stretch.last + 1;
  Object.assign(context, { fillStyle: ink("--quiet"), font: "11px system-ui", textAlign: "right", textBaseline: "middle" });
  if (sizes.length) drawSizeAxis(context, stretch.unit, [low, high], yOf);
  drawTimeAxis(context, stretch, xOf);

  context.beginPath();
  context.rect(MARGIN.left, 0, plotWidth(), canvas.clientHeight);
  context.clip();
  const band = (bottom - MARGIN.top) / stretch.eyes.length;
  stretch.eyes.forEach((eye, number) => {
    stretch.frames.forEach((first, bin) => {
      const colour = eye.blink[bin] ? ink("--blink") : eye.gap[bin] && "#8888";
      if (colour) shade(first, stopOf(bin), colour, 0.45, MARGIN.top + number * band, band);
    });
  });
  stretch.eyes.forEach((eye, number) => {
    drawLine(context, eye, ink(EYE_INKS[number]), (bin) => xOf((stretch.frames[bin] + stopOf(bin)) / 2), yOf);
  });
  shade(range[0], range[1] + 1, "#888", 0.12, bottom + 2, STRIP);
  for (const span of marks.spans) shade(span.first, span.last + 1, ink(MARK_INKS[span.kind]), 1, bottom + 2, STRIP);
  for (const [at, verdict] of marks.frames) shade(at, at + 1, ink(MARK_INKS[verdict]), 1, bottom - 4, 6);
  if (selection) shade(selection[0], selection[1] + 1, ink("--accent"), 0.2, 0, bottom + 2 + STRIP);
  context.fillStyle = ink("--text");
  context.fillRect(xOf(frame + 0.5) - 0.75, 0, 1.5, bottom + 2 + STRIP);
}

function drawSizeAxis(context, unit, [low, high], yOf) {
  const digits = unit === "mm" ? 2 : 1;
  for (const size of [low, high]) context.fillText(size.toFixed(digits), MARGIN.left - 6, yOf(size));
  context.fillText(unit, MARGIN.left - 6, yOf((low + high) / 2));
}

function drawTimeAxis(context, { frames, times }, xOf) {
  const digits = Math.abs(times.at(-1) - times[0]) < 20 ? 2 : 0;
  let freeFrom = MARGIN.left;
  context.textAlign = "left";
  frames.forEach((frame, bin) => {
    const x = xOf(frame);
    if (x < freeFrom || x > canvas.clientWidth - TICK_GAP / 2) return;
    freeFrom = x + TICK_GAP;
    context.fillRect(x, canvas.clientHeight - 20, 1, 14);
    const label = times[bin] === null ? `frame ${frame}` : `${times[bin].toFixed(digits)} s`;
    context.fillText(label, x + 4, canvas.clientHeight - 11);
  });
}

function drawLine(context, eye, ink, xOfBin, yOf) {
  context.beginPath();
  eye.low.forEach((low, bin) => {
    if (low === null) return;
    const startsAnew = (eye.low[bin - 1] ?? null) === null;
    if (startsAnew) context.moveTo(xOfBin(bin) - 0.5, yOf(low));
    context.lineTo(xOfBin(bin), yOf(low));
    context.lineTo(xOfBin(bin), yOf(eye.high[bin]));
  });
  Object.assign(context, { strokeStyle: ink, lineWidth: 1.25, lineJoin: "round", lineCap: "round" });
  context.stroke();
}
