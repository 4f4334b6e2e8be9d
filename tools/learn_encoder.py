"""Make an encoder from a corpus's `train` split, and print how its threshold was calibrated.

learn_encoder.py CORPUS FOLDER

It writes `gabor.json`, of plain Gabor filters, and `learnt.json`, of the same trained to set
an eye's other images as far as they can above strangers'. A released encoder never changes: bundle
a new one under a new name.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path
from statistics import NormalDist

import cv2
import numpy as np
import torch
from torch.nn import functional

import iriskit
from iriskit.datasets.layouts import read_dataset
from iriskit.io.image import read_grey
from iriskit.parallel.threads import map_in_threads
from iriskit.recognition import hamming, matching
from iriskit.recognition.encoder import ROTATIONS, Encoder
from iriskit.recognition.rubber_sheet import relief, unwrap
from iriskit.recognition.template import COLUMNS
from iriskit.synthetic.reflections import behind_spectacles

SETS = {"lamp": (2, 1000), "mmu2": (1, 500), "interval": (1, 400)}  # every so many, up to so many
DEPTHS = np.linspace(0.04, 0.82, 32, dtype=np.float32)
STEPS, EYES, SHOTS, RATE = 220, 8, 3, 0.008  # longer, the filters grow too fine for blur
TAIL = 1e-4  # the false-match rate at which the spread is fitted


def gabor(wavelength):
    y, x = np.mgrid[-4:5, -16:17]
    return np.exp(-np.square(x / (0.45 * wavelength)) / 2 - y * y / 2) * np.sin(
        2 * np.pi * x / wavelength
    )


def sheet_of(segmenter, number, sample):
    grey, rng = read_grey(sample.image), np.random.default_rng(number)
    eye = segmenter(grey)
    if rng.random() < 0.1:
        grey = behind_spectacles(rng, grey / np.float32(255), eye.limbus)[0].astype(np.float32)
        eye = segmenter.surest(grey) or eye
    elif rng.random() < 0.25:
        grey = cv2.GaussianBlur(grey, (0, 0), eye.limbus.radius * rng.uniform(0.008, 0.025))
    return unwrap(grey, eye.masks.usable, eye.pupil, eye.limbus, DEPTHS, COLUMNS)


def learn(filters, sheets, eyes):
    rng = np.random.default_rng(0)
    textures = torch.tensor(np.array([relief(*sheet) for sheet in sheets]))[:, None]
    covers = functional.avg_pool2d(torch.tensor(np.array([s[1] for s in sheets]))[:, None], (2, 1))
    groups = [group for eye in set(eyes) if len(group := np.flatnonzero(eyes == eye)) >= SHOTS]
    groups.sort(key=lambda group: group[0])
    free = torch.tensor(filters[:, None], dtype=torch.float32, requires_grad=True)
    optimiser = torch.optim.Adam([free])
    owner = torch.arange(EYES * SHOTS) // SHOTS
    same, itself = owner[:, None] == owner, torch.eye(EYES * SHOTS, dtype=torch.bool)
    for step in range(STEPS):
        drawn = rng.choice(len(groups), EYES, replace=False)
        batch = np.concatenate([rng.choice(groups[n], SHOTS, replace=False) for n in drawn])
        padded = functional.pad(textures[batch], (0, 0, 4, 4), "reflect")
        # Correlation around the ring, for each row of a filter, as a product of spectra.
        kernel = torch.fft.rfft(free[:, 0] - free[:, 0].mean(-1, keepdim=True), COLUMNS).conj()
        rows = torch.fft.rfft(padded[:, 0].roll(16, -1))
        rows = (rows[:, :-1] + rows[:, 1:]).unfold(1, kernel.shape[1], 2)
        shows = covers[batch] > 0.9
        codes = torch.fft.irfft(torch.einsum("nrfy,kyf->nkrf", rows, kernel)) * shows
        usual = codes.abs().sum((2, 3), keepdim=True) / shows.sum((2, 3), keepdim=True)
        codes = torch.tanh(1.5 * codes / usual)  # soft bits
        spectra = torch.fft.rfft(codes).flatten(1, 2)
        likeness = torch.fft.irfft(torch.einsum("arf,brf->abf", spectra, spectra.conj()))
        energy = codes.square().sum((1, 2, 3))
        likeness = (
            likeness[..., list(range(-12, 13))] / (energy[:, None] * energy)[..., None].sqrt()
        )
        leads = likeness.amax(-1)[same & ~itself] / likeness[~same].square().mean().sqrt()
        optimiser.param_groups[0]["lr"] = RATE * (1 - step / STEPS)
        optimiser.zero_grad()
        torch.exp(-leads / 5).mean().backward()  # the worst genuine pairs count most
        optimiser.step()
    return (free[:, 0] - free[:, 0].mean(-1, keepdim=True)).detach().numpy()


def calibrated(encoder, sheets, eyes, sets):
    """The encoder, with the widest spread of strangers' distances that any set shows."""
    templates, spreads = [encoder.from_sheet(*sheet) for sheet in sheets], []
    for name in SETS:
        (own,) = np.nonzero(sets == name)
        packed = matching.pack(templates[n].bits for n in own)

        def row(n, packed=packed):
            return hamming.search(
                matching.rotations(templates[n]), packed, encoder.typical_bits, 0.0
            )[0]

        table, same = np.array(list(map_in_threads(row, own))), eyes[own, None] == eyes[own]
        gaps = [
            (0.5 - np.quantile(table[~same], rate)) / -NormalDist().inv_cdf(rate / ROTATIONS)
            for rate in (1e-3, TAIL, 1e-5)
        ]
        missed = np.mean(table[same] > np.quantile(table[~same], 1e-3))
        print(encoder.name, name, (~same).sum() // 2, "pairs; spreads", np.round(gaps, 4), missed)
        spreads.append(gaps[1])
    return replace(encoder, spread=float(max(spreads)))


def main(corpus, folder):
    listed = [sample for sample in read_dataset(corpus, []) if sample.split == "train"]
    samples = []
    for name, (every, most) in SETS.items():
        samples += [sample for sample in listed if sample.set == name][::every][:most]
    segmenter = iriskit.Segmenter(threads=1)
    sheets = list(map_in_threads(lambda job: sheet_of(segmenter, *job), enumerate(samples)))
    eyes = np.array([f"{sample.set}/{sample.subject}/{sample.eye}" for sample in samples])
    sets = np.array([sample.set for sample in samples])
    plain = np.array([gabor(wavelength) for wavelength in (12, 7.5, 18)], np.float32)
    folder.mkdir(parents=True, exist_ok=True)
    for name, filters in (("gabor", plain), ("learnt", learn(plain, sheets, eyes))):
        encoder = calibrated(Encoder(name, DEPTHS, filters, 0.35, 7000, 0), sheets, eyes, sets)
        fields = {
            key: np.round(np.float64(vars(encoder)[key]), 5).tolist()
            for key in ("depths", "filters", "fragile", "spread")
        }
        (folder / f"{name}.json").write_text(json.dumps(fields | {"typical_bits": 7000}) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
