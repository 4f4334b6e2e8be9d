"""Find when a constriction begins. The constants were chosen on simulated reflexes."""

import itertools

import numpy as np

from iriskit.analysis.signals import Series

UNKNOWNS = 4  # of the fit: the level, the drift, the constriction's size and its onset
_STEP_S = 0.004  # between the onsets that are tried
_POWERS = (1, 2)  # a sudden start, and one of even acceleration
_EASINGS = (0, 0.15, 0.3, 0.45, 0.6)  # how far it slows down; at 1 it would stop at the last sample


def constriction_onset(times: Series, diameters: Series) -> float:
    """Fit a drifting level that is left, at the onset, along `(u exp(-easing u))^power`.

    `u` runs from 0 at the onset to 1 at the last sample, which lies midway in the constriction. A
    threshold on speed would depend on the noise, and the peak of acceleration on the smoothing. The
    fit needs neither, and resolves parts of a frame.
    """
    drift, _ = np.linalg.qr(np.column_stack([np.ones(len(times)), times]))

    def without_drift(rows: Series) -> Series:
        return rows - rows @ drift @ drift.T

    onsets = np.arange(times[1], times[-2], _STEP_S)
    elapsed = np.maximum(times - onsets[:, None], 0)
    u = elapsed / elapsed[:, -1:]
    fall = -without_drift(diameters)
    residuals = []
    for power, easing in itertools.product(_POWERS, _EASINGS):
        shapes = without_drift((u * np.exp(-easing * u)) ** power)
        explained = np.maximum(shapes @ fall, 0) ** 2 / np.sum(shapes**2, axis=1)
        residuals.append(fall @ fall - explained)
    squares = np.maximum(residuals, np.finfo(float).eps)  # a perfect fit leaves none
    # The mean by likelihood is steadier than the best fit, which noise moves between the shapes.
    likelihoods = (squares.min() / squares) ** ((len(times) - UNKNOWNS) / 2)
    return float(np.average(onsets, weights=likelihoods.sum(axis=0)))
