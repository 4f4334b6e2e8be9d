import json

import numpy as np
import pytest

from iriskit.io.image import read_raw
from iriskit.io.image_writer import write_picture
from iriskit.masks import write_labels


def test_voting_writes_the_majority_and_the_agreement(cli, tmp_path):
    for name, labels in {"a": [2, 2, 0], "b": [2, 2, 0], "c": [2, 0, 0]}.items():
        write_labels(tmp_path / name / "x.png", np.array([labels], np.uint8))
    result = cli(
        "labels", "vote", *(tmp_path / name for name in "abc"), "--out", tmp_path / "out", "--json"
    )
    assert read_raw(tmp_path / "out/x.png")[0].tolist() == [[2, 2, 0]]
    assert json.loads(result.stdout) == pytest.approx({"eyeball": 2 / 3, "iris": 2 / 3})


def test_alignment_writes_masks_depths_and_histograms(cli, tmp_path, table):
    for name, width in {"a": 3, "b": 7}.items():
        write_picture(tmp_path / "in" / f"{name}.png", np.abs(np.mgrid[-9:9, :9][0]) <= width // 2)
    assert cli("labels", "align", tmp_path / "in", "--out", tmp_path / "out").exit_code == 0
    thin, thick = table(tmp_path / "out/depths.csv")
    assert thin["depth_after"] != thin["depth_before"]
    assert thin["depth_after"] == thick["depth_before"]
    assert thick["depth_after"] == thick["depth_before"]
    assert (tmp_path / "out/depths.svg").stat().st_size > 1000
