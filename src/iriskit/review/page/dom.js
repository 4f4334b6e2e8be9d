// Small helpers for the page. Text only ever goes in as text.

export const byId = (id) => document.getElementById(id);

export function element(tag, text = "", className = "") {
  const made = document.createElement(tag);
  made.textContent = text;
  made.className = className;
  return made;
}

// A canvas's context, cleared, with a unit of one CSS pixel.
export function cleared(canvas) {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

export function pointIn(canvas, event) {
  const box = canvas.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

const NOTICE_TIME = 7000; // milliseconds
let noticeTimer;

export function notify(text) {
  byId("notice").textContent = text;
  byId("notice").hidden = !text;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (byId("notice").hidden = true), NOTICE_TIME);
}
