import base64
import json

import numpy as np
import pytest

from iriskit.datasets.drawings import LeftOut
from iriskit.io.image_writer import picture_bytes, write_picture

PUPIL = np.zeros((30, 40), bool)
PUPIL[12:18, 17:25] = True
IMAGE = np.where(PUPIL, 10, 200).astype(np.uint8)
CORNERS = [[17, 12], [25, 12], [25, 18], [17, 18]]
POLYGON = {"label": "pupil", "shape_type": "polygon", "points": CORNERS}


def png(pixels):
    return base64.b64encode(picture_bytes(pixels, ".png")).decode()


def labelme(root, shapes, name="a", **fields):
    if "imageData" not in fields:
        write_picture(root / f"{name}.png", IMAGE)
    document = {"shapes": shapes, "imagePath": f"{name}.png", "imageHeight": 30, "imageWidth": 40}
    (root / f"{name}.json").write_text(json.dumps(document | fields))


def test_undrawn_labelme_images_are_left_out_with_or_without_a_file(tmp_path, only_sample):
    labelme(tmp_path, [POLYGON])
    labelme(tmp_path, [], "b")
    write_picture(tmp_path / "c.png", IMAGE)
    left_out = LeftOut()
    assert only_sample(tmp_path, left_out).image.name == "a.png"
    assert [image.name for image in left_out.images] == ["b.png", "c.png"]


def test_an_image_within_a_labelme_file_is_read(tmp_path, only_sample):
    labelme(tmp_path, [POLYGON], imageData=png(IMAGE))
    assert np.array_equal(only_sample(tmp_path).load().image, IMAGE)


def test_a_damaged_image_within_a_labelme_file_is_named(tmp_path, problems):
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
def test_a_stray_shape_is_left_out_and_counted(kind, points, tmp_path, pupil):
    labelme(tmp_path, [{"label": "pupil", "shape_type": kind, "points": points}, POLYGON])
    left_out = LeftOut()
    assert np.array_equal(pupil(tmp_path, left_out), PUPIL)
    assert len(left_out.shapes) == 1


def test_a_point_may_have_a_label_that_is_no_class(tmp_path, pupil):
    point = {"label": "pupil_center", "shape_type": "point", "points": [[21, 15]]}
    labelme(tmp_path, [point, POLYGON])
    left_out = LeftOut()
    assert np.array_equal(pupil(tmp_path, left_out), PUPIL)
    assert left_out.shapes == [f"a point of the pupil_center in {tmp_path / 'a.png'}"]


def test_a_class_with_only_a_stray_point_is_unlabelled_rather_than_empty(tmp_path, only_sample):
    labelme(tmp_path, [POLYGON, {"label": "iris", "shape_type": "point", "points": [[3, 3]]}])
    assert set(only_sample(tmp_path).load().masks) == {"pupil"}


def test_a_box_that_stands_for_its_class_is_a_problem(tmp_path, problems):
    labelme(tmp_path, [POLYGON, {"label": "iris", "shape_type": "rectangle", "points": CORNERS}])
    assert "a rectangle cannot outline the iris" in problems(tmp_path)


@pytest.mark.parametrize("margins", [(1, 0, 0, 0), (0, 2, 0, 0), (0, 0, 3, 0), (4, 5, 6, 7)])
def test_a_mask_past_an_edge_is_cut_there(margins, tmp_path, pupil):
    left, top, right, bottom = margins
    patch = np.pad(PUPIL, ((top, bottom), (left, right)), constant_values=True)
    box = [[-left, -top], [39 + right, 29 + bottom]]
    labelme(tmp_path, [{"label": "pupil", "shape_type": "mask", "points": box, "mask": png(patch)}])
    assert np.array_equal(pupil(tmp_path), PUPIL)
