// What the page shows. Modules change it with `update`, and draw from it in `onChange`.

export const PARTS = {
  pupil: { label: "Pupil", ink: "rgb(205 150 255)" },
  limbus: { label: "Limbus", ink: "rgb(40 235 165)" },
  upper_lid: { label: "Upper lid", ink: "rgb(255 205 50)" },
  lower_lid: { label: "Lower lid", ink: "rgb(255 205 50)" },
};
// The colours of mask files.
export const MASKS = {
  sclera: { label: "Sclera", ink: "rgb(86 180 233)" },
  iris: { label: "Iris", ink: "rgb(0 200 140)" },
  pupil: { label: "Pupil", ink: "rgb(150 110 255)" },
  eyelashes: { label: "Lashes", ink: "rgb(255 150 30)" },
  reflections: { label: "Glints", ink: "rgb(255 70 130)" },
};
export const BRUSHES = {
  ...MASKS,
  background: { label: "Background", ink: "rgb(130 130 130)" },
  clean: { label: "No lash or glint", ink: "rgb(200 200 200)" },
};
export const LAYERS = {
  ellipses: { label: "Ellipses", ink: PARTS.limbus.ink },
  lids: { label: "Lids", ink: PARTS.upper_lid.ink },
  ...MASKS,
  model: { label: "Model's", ink: "rgb(160 160 160)" },
};

export const state = {
  wanted: null, // the file and place that were last asked for
  picture: null, // the one that is shown, with the server's view of it
  problem: "", // why none is
  eye: 0,
  part: "pupil",
  handle: null, // the one that the keys move
  tool: "adjust", // or trace, paint or add
  brush: "iris",
  hiddenLayers: new Set(["model"]),
  isBare: false,
  gesture: null, // a drag or a stroke, until it is saved
  pointer: null, // in the picture's pixels
};

const listeners = [];

export function onChange(listener) {
  listeners.push(listener);
}

export function update(changes = {}) {
  Object.assign(state, changes);
  for (const listener of listeners) listener();
}

export const keyOf = ({ file, place }) => `${place}:${file}`;
export const currentEye = () => state.picture?.view.eyes[state.eye];

// Only a picture that is on the screen can be decided on.
export const isShown = () => Boolean(state.picture) && keyOf(state.picture) === keyOf(state.wanted);
