// Reads a trace's values at the pointer, or at a cursor that the keys move.
// `TracePlot.readings` gives the data, in which a bin is one frame or several in a row.

const PAGE = 25; // bins

function timeText(data, bin) {
  const first = data.frames[bin];
  const last = (data.frames[bin + 1] ?? data.frameCount) - 1;
  const frames = last > first ? `frames ${first} to ${last}` : `frame ${first}`;
  return data.times ? `${data.times[bin].toFixed(3)} s, ${frames}` : frames;
}

function eyeText(data, eye, bin) {
  const values = eye.values.map((list, panel) => list[bin] && `${data.titles[panel]} ${list[bin]}`);
  const facts = [eye.states[bin], ...values].filter(Boolean);
  return `${eye.name}: ${facts.join(" · ") || "nothing measured"}`;
}

function connect(figure) {
  const data = JSON.parse(figure.querySelector("script").textContent);
  const chart = figure.querySelector(".chart");
  const cursor = figure.querySelector(".cursor");
  let current = -1;

  function show(bin) {
    current = Math.min(Math.max(bin, 0), data.lefts.length - 1);
    cursor.style.left = `${data.lefts[current]}%`;
    cursor.hidden = false;
    const eyes = data.eyes.map((eye) => eyeText(data, eye, current));
    figure.querySelector("output").value = [timeText(data, current), ...eyes].join("\n");
  }

  function point(event) {
    const box = chart.getBoundingClientRect();
    const percent = (100 * (event.clientX - box.left)) / box.width;
    show(data.lefts.findLastIndex((left) => left <= percent));
  }

  chart.addEventListener("pointerdown", point);
  chart.addEventListener("pointermove", point);
  chart.addEventListener("keydown", (event) => {
    const steps = { ArrowLeft: -1, ArrowRight: 1, PageUp: -PAGE, PageDown: PAGE };
    const step = { ...steps, Home: -Infinity, End: Infinity }[event.key];
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    show(current + step);
  });
}

for (const figure of document.querySelectorAll(".trace")) connect(figure);
