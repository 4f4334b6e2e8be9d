import json

import numpy as np
import pytest
from pycocotools import mask as run_lengths

from iriskit import InvalidFile
from iriskit.datasets import json_files
from iriskit.datasets.layouts import read_dataset
from iriskit.io.image_writer import write_picture

# pycocotools, under NumPy 2
pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")

PUPIL = np.zeros((30, 40), bool)
PUPIL[12:18, 17:25] = True
IMAGE = np.where(PUPIL, 10, 200).astype(np.uint8)
CORNERS = [[17, 12], [25, 12], [25, 18], [17, 18]]
FLAT = np.ravel(CORNERS).tolist()


def compressed(mask):
    return run_lengths.encode(np.asfortranarray(mask, np.uint8))["counts"].decode()


def coco(root, segmentation=(FLAT,), written="a.png", stored="a.png", others=()):
    write_picture(root / "images" / stored, IMAGE)
    document = {
        "categories": [{"id": 1, "name": "pupil"}],
        "images": [{"id": 1, "file_name": written, "height": 30, "width": 40}, *others],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "segmentation": segmentation}],
    }
    (root / "result.json").write_text(json.dumps(document))


def test_compressed_run_lengths_are_exact(tmp_path, pupil):
    speckles = np.random.default_rng(0).random(PUPIL.shape) < 0.1
    coco(tmp_path, {"size": [30, 40], "counts": compressed(speckles)})
    assert np.array_equal(pupil(tmp_path), speckles)


@pytest.mark.parametrize(
    "counts",
    ["", "é", "o" * 99, "oooooo0", "0O", compressed(PUPIL[1:]), compressed(PUPIL) + "5"],
)
def test_damaged_compressed_run_lengths_are_a_problem(counts, tmp_path, problems):
    coco(tmp_path, {"size": [30, 40], "counts": counts})
    assert "the pupil of a.png cannot be drawn" in problems(tmp_path)


@pytest.mark.parametrize("size", [[40, 30], [10**6, 10**6]])
@pytest.mark.parametrize("counts", [[600, 600], compressed(PUPIL)])
def test_run_lengths_for_another_size_are_a_problem(size, counts, tmp_path, problems):
    coco(tmp_path, {"size": size, "counts": counts})
    assert "not the size of its image" in problems(tmp_path)


@pytest.mark.parametrize(
    "written",
    [
        "images/a b.png",
        "images\\12/a b.png",
        "../../label-studio/media/upload/1/a b.png",
        "..\\..\\label-studio\\media\\upload\\1\\a b.png",
        "/data/upload/1/a%20b.png",
        "/data/local-files/?d=eyes%5Ca%20b.png",
        "?d=a%20b.png",
        "s3://bucket/eyes/a b.png",
        "https://example.org/a%20b.png?signature=" + "x" * 300,
        "C:\\Users\\ann\\a b.png",
    ],
    ids=lambda written: written[:30],
)
def test_a_path_from_another_machine_leads_to_the_exported_image(written, tmp_path, only_sample):
    coco(tmp_path, written=written, stored="a b.png")
    assert only_sample(tmp_path).image == tmp_path / "images/a b.png"


def test_the_longest_end_of_such_a_path_counts(tmp_path, only_sample):
    coco(tmp_path, written="D:\\eyes\\ann\\a.png", stored="ann/a.png")
    write_picture(tmp_path / "images/a.png", IMAGE)
    assert only_sample(tmp_path).image == tmp_path / "images/ann/a.png"


def test_a_missing_image_is_not_replaced_by_its_namesake(tmp_path, problems):
    coco(tmp_path, written="ann/a.png")
    assert "a.png is missing" in problems(tmp_path)


def test_an_id_that_two_images_share_is_a_problem(tmp_path, problems):
    coco(tmp_path, others=[{"id": 1, "file_name": "b.png", "height": 30, "width": 40}])
    assert "image id 1 is used 2 times" in problems(tmp_path)


def test_an_undrawn_coco_image_is_left_out_and_counted(cli, tmp_path, only_sample):
    # Label Studio knows no size for it.
    coco(tmp_path, others=[{"id": 2, "file_name": "b.png", "height": None, "width": None}])
    assert only_sample(tmp_path).image.name == "a.png"
    assert "Undrawn images left out: 1," in cli("evaluate", tmp_path, "--split", "all").stderr


def test_a_stray_part_of_a_coco_polygon_is_left_out(tmp_path, pupil):
    coco(tmp_path, [FLAT, [3, 3, 9, 9]])
    assert np.array_equal(pupil(tmp_path), PUPIL)


def test_a_label_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    coco(tmp_path)
    monkeypatch.setattr(json_files, "MAX_JSON_BYTES", 100)
    with pytest.raises(InvalidFile, match="the limit is"):
        read_dataset(tmp_path / "result.json", [])


def test_keypoints_may_have_a_category_that_is_no_class(tmp_path, pupil):
    coco(tmp_path)
    (file,) = tmp_path.rglob("*.json")
    document = json.loads(file.read_text())
    document["categories"].append({"id": 2, "name": "corners"})
    document["annotations"].append({"image_id": 1, "category_id": 2, "keypoints": [3, 3, 2]})
    file.write_text(json.dumps(document))
    assert np.array_equal(pupil(tmp_path), PUPIL)
