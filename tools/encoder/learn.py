"""Train the network of a learnt encoder on a corpus's `train` split.

learn.py CORPUS FOLDER [STEPS [RATE]]

It starts from the folder's `checkpoint.pt`, if there is one, and writes `learnt.onnx`.
 `calibrate.py` then fits its threshold. A released encoder never changes:
bundle a new one under a new name.
"""

import sys
from ast import literal_eval
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import torch
from examples import CLEAN, COLUMNS, DEPTHS, RUINED, RUINS, SPOILT, Example, example_of
from network import EncoderNetwork
from objective import Objective, Pairs
from overlays import overlaid, random_overlay

import iriskit
from iriskit.datasets.layouts import read_dataset
from iriskit.parallel.threads import map_in_threads
from iriskit.synthetic.render import render_eye
from iriskit.training.onnx_export import to_onnx

# How often a batch is of each set. Rendered irises have stronger patterns than any of the others,
# and keep the network from taking such a pattern for a printed lens.
SHARES = {
    "lamp": 0.5,
    "mmu2": 0.15,
    "interval": 0.09,
    "iitd": 0.07,
    "mmu1": 0.04,
    "ubiris": 0.03,
    "rendered": 0.12,
}
RENDERED_SEEDS = range(7000, 7120)  # the docs and tests use none of these
STEPS = 20_000
EYES = 8  # in a batch, all of one set
SHOTS = 3  # of each
PEAK_RATE = 2e-3
WARM_UP = 300  # steps


def examples_by_eye(corpus, cache):
    """For each set, each eye's examples."""
    samples = [s for s in read_dataset(corpus, []) if s.split == "train" and s.set in SHARES]
    if not cache.exists():
        segmenter = iriskit.Segmenter(threads=1)

        def make(number):
            return example_of(segmenter, samples[number].image, seed=number)

        made = dict(enumerate(map_in_threads(make, range(len(samples)))))
        made = {number: example for number, example in made.items() if example}
        planes, dilations, ruins = zip(*made.values(), strict=True)
        np.savez(cache, numbers=list(made), planes=planes, dilations=dilations, ruins=ruins)
    with np.load(cache) as file:
        stored = zip(file["numbers"], file["planes"], file["dilations"], file["ruins"], strict=True)
    eyes = defaultdict(lambda: defaultdict(list))
    for number, *fields in stored:
        sample = samples[number]
        eyes[sample.set][sample.subject, sample.eye].append(Example(*fields))
    return {name: [s for s in own.values() if len(s) >= SHOTS] for name, own in eyes.items()}


def rendered_examples():
    segmenter = iriskit.Segmenter(threads=1)

    def shots_of(seed):
        images = (render_eye(seed, shot, difficulty=0.4).image for shot in range(SHOTS))
        made = (example_of(segmenter, image, SHOTS * seed + n) for n, image in enumerate(images))
        return [example for example in made if example]

    return [shots for shots in map_in_threads(shots_of, RENDERED_SEEDS) if len(shots) == SHOTS]


def misplaced(planes, rng):
    """A sheet as it would be with slightly wrong outlines, and a slight tilt of the head."""
    rows, columns = np.indices(planes.shape[1:], np.float32)
    turn = columns * (2 * np.pi / COLUMNS)
    outward = rows / len(DEPTHS)

    def wave(size):
        return rng.normal(0, size) * np.sin(turn + rng.uniform(0, 2 * np.pi))

    x = (columns + rng.uniform(-2, 2) + wave(0.4)) % COLUMNS
    y = (rows + wave(0.3) + outward * (rng.normal(0, 0.5) + wave(0.5))).clip(0, len(DEPTHS) - 1)
    x, y = np.float32(x), np.float32(y)
    return [cv2.remap(plane, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP) for plane in planes]


def draw_shots(examples, overlay, ruin, rng):
    """Sheets of one eye. The first has the overlay or the ruin that the batch's strangers share."""
    shots = [examples[number] for number in rng.permutation(len(examples))]
    shots.sort(key=lambda example: example.ruin != ruin)
    shots = shots[:1] + [shots[1 + number] for number in rng.permutation(len(shots) - 1)]
    is_mirrored = rng.random() < 0.5  # it is then as good as a new eye
    for number, example in enumerate(shots[:SHOTS]):
        state = SPOILT if rng.random() < 0.2 else CLEAN
        if number == 0 and example.ruin == ruin:
            state = RUINED
        planes = example.planes[state].astype(np.float32)
        if is_mirrored:
            planes = np.roll(planes[..., ::-1], COLUMNS // 2, axis=-1)
        texture, cover = misplaced(planes, rng)
        texture = texture * np.float32(np.exp(rng.normal(0.05, 0.3)))
        is_drowned = np.zeros(cover.shape, bool)
        if number == 0 and overlay:
            texture, is_drowned = overlaid(texture, cover, example.dilation, overlay, rng)
        yield texture, cover, is_drowned


def draw_batch(sets, rng):
    """Sheets, each with where an overlay drowns it, and what each pair of them is."""
    eyes = sets[rng.choice(list(SHARES), p=list(SHARES.values()))]
    fault = rng.choice(["none", "overlay", "ruin"], p=[0.27, 0.55, 0.18])
    overlay = random_overlay(rng) if fault == "overlay" else None
    ruin = rng.integers(len(RUINS)) if fault == "ruin" else None
    sheets = []
    for number in rng.choice(len(eyes), EYES, replace=False):
        sheets += draw_shots(eyes[number], overlay, ruin, rng)
    owner = torch.arange(EYES * SHOTS) // SHOTS
    same = owner[:, None] == owner
    genuine = same & ~torch.eye(len(owner), dtype=torch.bool)
    has_fault = (torch.arange(len(owner)) % SHOTS == 0) & bool(fault != "none")
    same_fault = has_fault[:, None] & has_fault & ~same
    return torch.tensor(np.array(sheets, np.float32)), Pairs(genuine, ~same, same_fault)


def main(corpus, folder, steps=STEPS, peak_rate=PEAK_RATE):
    cv2.setNumThreads(1)
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    rng = np.random.default_rng(0)
    folder.mkdir(parents=True, exist_ok=True)
    sets = examples_by_eye(corpus, folder / "sheets.npz")
    sets["rendered"] = rendered_examples()
    network = EncoderNetwork()
    checkpoint = folder / "checkpoint.pt"
    if checkpoint.exists():
        network.load_state_dict(torch.load(checkpoint, weights_only=True))
    objective = Objective()
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.02)
    recent = []
    for step in range(1, steps + 1):
        optimiser.param_groups[0]["lr"] = peak_rate * min(step / WARM_UP, 1 - step / steps)
        sheets, pairs = draw_batch(sets, rng)
        loss, lead = objective(network(sheets[:, :2]), pairs, drowned=sheets[:, 2])
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.3)
        optimiser.step()
        recent.append((loss.item(), lead))
        if step % 250 == 0:
            print(step, "loss and lead", np.mean(recent[-250:], axis=0).round(4), flush=True)
            torch.save(network.state_dict(), checkpoint)
    model = to_onnx(network.eval(), sheets[:1, :2], "sheet", "responses")
    (folder / "learnt.onnx").write_bytes(model.SerializeToString())


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *map(literal_eval, sys.argv[3:]))
