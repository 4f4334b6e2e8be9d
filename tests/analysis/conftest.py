import numpy as np
import pytest

from iriskit.io.table_writer import write_table

PIXELS_PER_MM = 20


@pytest.fixture(scope="session")
def recording():
    """Rows of one eye, from its diameters in mm. A further column has one value or one a frame."""

    def rows(diameters, rate=60, start=0.0, **columns):
        count = len(diameters)
        table = {
            "file": "eye.mp4",
            "eye": 0,
            "frame": np.arange(count),
            "time_s": start + np.arange(count) / rate,
            "pupil_diameter": PIXELS_PER_MM * np.asarray(diameters),
            "pupil_diameter_mm": diameters,
            "blink": 0,
            **columns,
        }
        cells = [np.broadcast_to(values, count).tolist() for values in table.values()]
        return [
            {name: cell if cell == cell else None for name, cell in zip(table, row, strict=True)}
            for row in zip(*cells, strict=True)
        ]

    return rows


@pytest.fixture(scope="session")
def reflex():
    """Diameters that fall from 6 mm along half a cosine in 0.7 s, and recover by e in 0.8 s."""

    def diameters(starts=(1.25,), seconds=6, rate=60, amplitude=1.5, noise=0.005):
        times = np.arange(seconds * rate) / rate
        sizes = 6 + np.random.default_rng(0).normal(0, noise, len(times))
        for start in starts:
            constriction = (1 - np.cos(np.pi * np.clip((times - start) / 0.7, 0, 1))) / 2
            recovery = np.exp(-np.maximum(times - start - 0.7, 0) / 0.8)
            sizes -= amplitude * constriction * recovery
        return sizes

    return diameters


@pytest.fixture
def saved(tmp_path):
    def save(rows):
        path = tmp_path / "results/results.csv"
        write_table(path, list(rows[0]), rows)
        return path

    return save
