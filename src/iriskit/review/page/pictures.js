// Load pictures, show them, and keep the next ones ready. They are kept in memory only.

import { get, getImage, lastOnly } from "./api.js";
import { keyOf, state, update } from "./state.js";

const MOST_KEPT = 8;
const kept = new Map(); // promises, by key, from the least lately used

export async function withMaskImages(view) {
  const masks = view.eyes.flatMap((eye) => Object.values(eye.masks));
  await Promise.all(masks.map((mask) =>
    new Promise((resolve, reject) => {
      mask.image = Object.assign(new Image(), { onload: resolve, onerror: reject, src: mask.image });
    })
  ));
  return view;
}

async function fetchPicture({ file, place }) {
  const view = await get("picture", { file, place });
  const [image] = await Promise.all([getImage({ file, place, content: view.content }), withMaskImages(view)]);
  return { file, place, view, image };
}

function load(wanted) {
  const key = keyOf(wanted);
  const promise = kept.get(key) ?? fetchPicture(wanted);
  kept.delete(key);
  kept.set(key, promise);
  promise.catch(() => kept.delete(key));
  if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value);
  return promise;
}

export const forget = (wanted) => kept.delete(keyOf(wanted));

const fetchAhead = lastOnly(async (wanted, ahead) => {
  for (const next of ahead) {
    if (state.wanted !== wanted) return;
    await load(next).catch(() => {}); // it says why once it is asked for
  }
});

const showLatest = lastOnly(async (wanted, ahead) => {
  const fresh = { gesture: null, handle: null };
  try {
    const picture = await load(wanted);
    if (state.wanted?.file !== wanted.file) return;
    const staysInVideo = state.picture?.file === picture.file && state.eye < picture.view.eyes.length;
    update({ ...fresh, picture, problem: "", eye: staysInVideo ? state.eye : 0 });
    fetchAhead(wanted, ahead(picture));
  } catch (error) {
    if (state.wanted === wanted) update({ ...fresh, picture: null, problem: error.message });
  }
});

// `ahead` gives, for the picture, those that will probably be asked for after it.
export function show({ file, place }, ahead = () => []) {
  update({ wanted: { file, place } });
  showLatest(state.wanted, ahead);
}
