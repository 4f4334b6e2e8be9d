from pathlib import Path

import cv2
import numpy as np

from iriskit.io.image import read_grey


def test_osiris_gets_whole_pixels_and_angles_that_turn_upward(eyes, cli):
    Path("in/a/eye.png").rename("in/two.eyes.png")
    cli("segment", "in", "--out", "renamed")
    assert cli("export", "osiris", "renamed", "--out", "osiris").exit_code == 0
    for stem, eye in zip(("eye", "two.eyes", "two.eyes.eye1"), [*eyes[0], *eyes[1]], strict=True):
        assert np.array_equal(cv2.imread(f"osiris/{stem}_mask.bmp", 0), eye.masks.usable * 255)
        lines = [line.split() for line in Path(f"osiris/{stem}_para.txt").read_text().splitlines()]
        counts = lines[:2]
        contours = lines[2:]
        for (count,), words, ellipse in zip(counts, contours, (eye.pupil, eye.limbus), strict=True):
            x = np.array([int(word) for word in words[0::3]])
            y = np.array([int(word) for word in words[1::3]])
            angles = np.array(words[2::3], float)
            assert len(angles) == int(count)
            assert np.diff(angles).min() > 0
            assert np.abs(ellipse.reach(x, y) - 1).max() * ellipse.radius < 0.8
            turned = np.angle((x - ellipse.x + 1j * (ellipse.y - y)) * np.exp(-1j * angles))
            assert np.abs(turned).max() < 0.08


def test_images_that_osiris_cannot_tell_apart_get_copies_under_new_names(eyes, cli):
    assert cli("export", "osiris", "results", "--out", "osiris").exit_code == 0
    assert not Path("osiris/eye_mask.bmp").exists()
    sources = {"a_eye": "eye.jpg", "a_eye.1": "eye.png", "a_eye.1.eye1": "eye.png"}
    for (stem, source), eye in zip(sources.items(), [*eyes[0], *eyes[1]], strict=True):
        assert np.array_equal(read_grey(f"osiris/{stem}.png"), read_grey(f"in/a/{source}"))
        assert np.array_equal(read_grey(f"osiris/{stem}_mask.bmp") > 0, eye.masks.usable)
