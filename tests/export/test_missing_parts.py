import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import iriskit
from iriskit.export.results import load_eye, read_results
from iriskit.io.image import read_grey
from iriskit.io.image_writer import write_picture


@pytest.fixture
def partial(data, cli, seeing, without, tmp_path, monkeypatch):
    """Results of one image, whose first eye has no pupil and whose second has no limbus."""
    monkeypatch.chdir(tmp_path)
    image = read_grey(data / "images/eye-0020-0.png")
    write_picture(Path("in/two.png"), np.hstack([image, image]))
    seeing(lambda eye, number: without(("pupil", "limbus")[number], eye))
    cli("segment", "in", "--out", "results")


pytestmark = pytest.mark.usefixtures("partial")


@pytest.mark.parametrize("kind", ["osiris", "unwrapped"])
def test_a_format_that_needs_a_ring_says_what_it_left_out(kind, cli):
    result = cli("export", kind, "results", "--out", "out")
    totals = "0 exported, 0 failed, 1 eye without a limbus left out, 1 eye without a pupil left out"
    assert totals in result.stdout
    assert "two.png.eye1.png is left out: it has no limbus" in result.stderr
    assert result.exit_code == 1
    assert list(Path("out").glob("two*")) == []


def test_coco_has_the_parts_that_were_seen(cli):
    assert "1 exported, 0 failed:" in cli("export", "coco", "results", "--out", "out").stdout
    coco = json.loads(Path("out/annotations/instances_default.json").read_text())
    names = {category["id"]: category["name"] for category in coco["categories"]}
    found = [names[annotation["category_id"]] for annotation in coco["annotations"]]
    parts = [name for name in found if name not in ("eyelashes", "reflections")]
    assert parts == ["eyeball", "iris", "pupil"]


def test_a_record_holds_the_eye_with_a_limbus_and_not_its_neighbour(cli):
    result = cli("export", "iso", "results", "--out", "out")
    assert "1 exported, 0 failed, 1 eye without a limbus left out" in result.stdout
    assert result.exit_code == 0
    (record,) = iriskit.read_records("out/two.iso")
    assert record.width == pytest.approx(320, abs=40)


def test_an_iris_without_a_limbus_is_not_cropped():
    with pytest.raises(iriskit.UnfitImage, match="shows no limbus"):
        iriskit.write_records("a.iso", "in/two.png", cropped=True)


def test_an_edited_mask_still_lacks_its_part():
    for file in Path("results/masks").iterdir():
        with Image.open(file) as picture:
            picture.convert("RGB").save(file)
    (result,) = read_results(Path("results/results.csv")).files
    assert load_eye(result, "").masks.pupil is None
    assert load_eye(result, ".eye1").masks.iris is None


def test_a_part_that_was_painted_in_is_kept():
    (result,) = read_results(Path("results/results.csv")).files
    labels = load_eye(result, "").masks.labels()
    labels[100:110, 150:160] = 3
    Image.fromarray(labels).save(result.masks[""])
    assert load_eye(result, "").masks.pupil.sum() == 100
