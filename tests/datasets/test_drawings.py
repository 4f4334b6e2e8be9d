import base64
import json

import numpy as np
import pytest
from pycocotools import mask as run_lengths

from iriskit import InvalidFile
from iriskit.datasets import json_files
from iriskit.datasets.drawings import LeftOut
from iriskit.datasets.layouts import read_dataset
from iriskit.io.image_writer import picture_bytes, write_picture

# pycocotools, under NumPy 2
pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")

PUPIL = np.zeros((30, 40), bool)
PUPIL[12:18, 17:25] = True
IMAGE = np.where(PUPIL, 10, 200).astype(np.uint8)
CORNERS = [[17, 12], [25, 12], [25, 18], [17, 18]]
POLYGON = {"label": "pupil", "shape_type": "polygon", "points": CORNERS}
FLAT = np.ravel(CORNERS).tolist()


def compressed(mask):
    return run_lengths.encode(np.asfortranarray(mask, np.uint8))["counts"].decode()


def png(pixels):
    return base64.b64encode(picture_bytes(pixels, ".png")).decode()


def coco(root, segmentation=(FLAT,), written="a.png", stored="a.png", others=()):
    write_picture(root / "images" / stored, IMAGE)
    document = {
        "categories": [{"id": 1, "name": "pupil"}],
        "images": [{"id": 1, "file_name": written, "height": 30, "width": 40}, *others],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "segmentation": segmentation}],
    }
    (root / "result.json").write_text(json.dumps(document))


def labelme(root, shapes, name="a", **fields):
    if "imageData" not in fields:
        write_picture(root / f"{name}.png", IMAGE)
    document = {"shapes": shapes, "imagePath": f"{name}.png", "imageHeight": 30, "imageWidth": 40}
    (root / f"{name}.json").write_text(json.dumps(document | fields))


def problems(root):
    found = []
    samples = read_dataset(root, found)
    return "\n".join(found + [problem for sample in samples for problem in sample.problems()])


def only_sample(root, left_out=None):
    assert problems(root) == ""
    (sample,) = read_dataset(root, [], left_out=left_out)
    return sample


def pupil(root, left_out=None):
    return only_sample(root, left_out).load().masks["pupil"]


def test_compressed_run_lengths_are_exact(tmp_path):
    speckles = np.random.default_rng(0).random(PUPIL.shape) < 0.1
    coco(tmp_path, {"size": [30, 40], "counts": compressed(speckles)})
    assert np.array_equal(pupil(tmp_path), speckles)


@pytest.mark.parametrize(
    "counts",
    ["", "é", "o" * 99, "oooooo0", "0O", compressed(PUPIL[1:]), compressed(PUPIL) + "5"],
)
def test_damaged_compressed_run_lengths_are_a_problem(counts, tmp_path):
    coco(tmp_path, {"size": [30, 40], "counts": counts})
    assert "the pupil of a.png cannot be drawn" in problems(tmp_path)


@pytest.mark.parametrize("size", [[40, 30], [10**6, 10**6]])
@pytest.mark.parametrize("counts", [[600, 600], compressed(PUPIL)])
def test_run_lengths_for_another_size_are_a_problem(size, counts, tmp_path):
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
def test_a_path_from_another_machine_leads_to_the_exported_image(written, tmp_path):
    coco(tmp_path, written=written, stored="a b.png")
    assert only_sample(tmp_path).image == tmp_path / "images/a b.png"


def test_the_longest_end_of_such_a_path_counts(tmp_path):
    coco(tmp_path, written="D:\\eyes\\ann\\a.png", stored="ann/a.png")
    write_picture(tmp_path / "images/a.png", IMAGE)
    assert only_sample(tmp_path).image == tmp_path / "images/ann/a.png"


def test_a_missing_image_is_not_replaced_by_its_namesake(tmp_path):
    coco(tmp_path, written="ann/a.png")
    assert "a.png is missing" in problems(tmp_path)


def test_an_id_that_two_images_share_is_a_problem(tmp_path):
    coco(tmp_path, others=[{"id": 1, "file_name": "b.png", "height": 30, "width": 40}])
    assert "image id 1 is used 2 times" in problems(tmp_path)


def test_an_undrawn_coco_image_is_left_out_and_counted(cli, tmp_path):
    # Label Studio knows no size for it.
    coco(tmp_path, others=[{"id": 2, "file_name": "b.png", "height": None, "width": None}])
    assert only_sample(tmp_path).image.name == "a.png"
    assert "Undrawn images left out: 1," in cli("evaluate", tmp_path, "--split", "all").stderr


def test_undrawn_labelme_images_are_left_out_with_or_without_a_file(tmp_path):
    labelme(tmp_path, [POLYGON])
    labelme(tmp_path, [], "b")
    write_picture(tmp_path / "c.png", IMAGE)
    left_out = LeftOut()
    assert only_sample(tmp_path, left_out).image.name == "a.png"
    assert [image.name for image in left_out.images] == ["b.png", "c.png"]


def test_an_image_within_a_labelme_file_is_read(tmp_path):
    labelme(tmp_path, [POLYGON], imageData=png(IMAGE))
    assert np.array_equal(only_sample(tmp_path).load().image, IMAGE)


def test_a_damaged_image_within_a_labelme_file_is_named(tmp_path):
    labelme(tmp_path, [POLYGON], imageData=png(IMAGE)[:40])
    assert "a.json cannot be read" in problems(tmp_path)


@pytest.mark.parametrize(
    ("kind", "points"),
    [
        ("point", [[3, 3]]),
        ("polygon", []),
        ("polygon", [[3, 3], [9, 9]]),
        ("polygon", [[3, 3], [9, 9], [3, 3]]),
        ("circle", [[3, 3], [3, 3]]),
        ("line", [[3, 3], [9, 9]]),
        ("linestrip", [[3, 3], [9, 9], [3, 9]]),
        ("rectangle", [[3, 3], [30, 20]]),
    ],
)
def test_a_stray_shape_is_left_out_and_counted(kind, points, tmp_path):
    labelme(tmp_path, [{"label": "pupil", "shape_type": kind, "points": points}, POLYGON])
    left_out = LeftOut()
    assert np.array_equal(pupil(tmp_path, left_out), PUPIL)
    assert len(left_out.shapes) == 1


def test_a_stray_part_of_a_coco_polygon_is_left_out(tmp_path):
    coco(tmp_path, [FLAT, [3, 3, 9, 9]])
    assert np.array_equal(pupil(tmp_path), PUPIL)


def test_a_class_with_only_a_stray_point_is_unlabelled_rather_than_empty(tmp_path):
    labelme(tmp_path, [POLYGON, {"label": "iris", "shape_type": "point", "points": [[3, 3]]}])
    assert set(only_sample(tmp_path).load().masks) == {"pupil"}


def test_a_box_that_stands_for_its_class_is_a_problem(tmp_path):
    labelme(tmp_path, [POLYGON, {"label": "iris", "shape_type": "rectangle", "points": CORNERS}])
    assert "a rectangle cannot outline the iris" in problems(tmp_path)


@pytest.mark.parametrize("margins", [(1, 0, 0, 0), (0, 2, 0, 0), (0, 0, 3, 0), (4, 5, 6, 7)])
def test_a_mask_past_an_edge_is_cut_there(margins, tmp_path):
    left, top, right, bottom = margins
    patch = np.pad(PUPIL, ((top, bottom), (left, right)), constant_values=True)
    box = [[-left, -top], [39 + right, 29 + bottom]]
    labelme(tmp_path, [{"label": "pupil", "shape_type": "mask", "points": box, "mask": png(patch)}])
    assert np.array_equal(pupil(tmp_path), PUPIL)


def test_a_label_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    coco(tmp_path)
    monkeypatch.setattr(json_files, "MAX_JSON_BYTES", 100)
    with pytest.raises(InvalidFile, match="the limit is"):
        read_dataset(tmp_path / "result.json", [])
