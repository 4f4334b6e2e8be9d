import csv
import io
import json
import re
import shutil

import numpy as np
import pytest
from PIL import Image

from iriskit import InvalidFile, Masks
from iriskit.datasets.layouts import read_dataset
from iriskit.datasets.mask_files import read_labels
from iriskit.io.image_writer import write_picture
from iriskit.masks import write_labels

LABELS = np.zeros((30, 40), np.uint8)
LABELS[8:22, 4:36] = 1  # sclera
LABELS[8:22, 12:28] = 2  # iris
LABELS[12:18, 17:23] = 3  # pupil
TRUTH = Masks.from_labels(LABELS)
# As people draw them: whole shapes, the iris running on under the lids.
BOXES = {"Sclera": (4, 8, 36, 22), "iris": (12, 5, 28, 25), "pupil": (17, 12, 23, 18)}


def corners(left, top, right, bottom):
    return [[left, top], [right, top], [right, bottom], [left, bottom]]


def image(path):
    write_picture(path, LABELS * 60)


def read(path, **options):
    problems = []
    samples = read_dataset(path, problems, **options)
    return samples, problems + [problem for sample in samples for problem in sample.problems()]


def label_images(root):
    image(root / "images/a.png")
    write_labels(root / "masks/a.png.png", LABELS)


def class_folders(root):
    image(root / "images/a.png")
    write_picture(root / "sclera/a.png", LABELS == 1)
    write_picture(root / "iris_masks/a.bmp", (LABELS >= 2).astype(np.uint8))
    write_picture(root / "Pupil/a.jpg", (LABELS == 3).astype(np.uint8) * 255)


def openeds(root):
    image(root / "validation/images/a.png")
    (root / "validation/labels").mkdir()
    np.save(root / "validation/labels/a.npy", LABELS.astype(np.int64))


def coco(root):
    image(root / "images/default/a.png")
    notes = [
        {
            "id": n,
            "image_id": 7,
            "category_id": n,
            "segmentation": [np.ravel(corners(*box)).tolist()],
        }
        for n, box in enumerate(BOXES.values())
    ]
    runs = np.diff([0, *np.flatnonzero(np.diff((LABELS == 3).T.ravel())) + 1, LABELS.size])
    notes[2]["segmentation"] = {"counts": runs.tolist(), "size": [30, 40]}
    document = {
        "categories": [{"id": n, "name": name} for n, name in enumerate(BOXES)],
        "images": [{"id": 7, "file_name": "a.png", "height": 30, "width": 40}],
        "annotations": notes,
    }
    (root / "annotations").mkdir()
    (root / "annotations/instances_default.json").write_text(json.dumps(document))


def labelme(root, shapes=None):
    image(root / "pictures/a.png")
    polygons = [
        {"label": name, "points": corners(*box), "shape_type": "polygon"}
        for name, box in BOXES.items()
    ]
    document = {
        "shapes": shapes or polygons,
        "imagePath": "pictures\\a.png",
        "imageHeight": 30,
        "imageWidth": 40,
    }
    (root / "a.json").write_text(json.dumps(document), encoding="utf-8-sig")


@pytest.mark.parametrize("layout", [label_images, class_folders, openeds, coco, labelme])
def test_every_layout_gives_the_same_masks(layout, tmp_path):
    layout(tmp_path)
    (sample,), problems = read(tmp_path)
    assert problems == []
    assert sample.split == ("val" if layout is openeds else "train")
    masks = sample.load().masks
    assert set(masks) == {"eyeball", "iris", "pupil"}
    for name, mask in masks.items():
        assert np.array_equal(mask, getattr(TRUTH, name)), name


def test_labelme_circles_and_lash_lines(tmp_path):
    shapes = [
        {"label": "pupil", "points": [[20, 15], [20, 21]], "shape_type": "circle"},
        {"label": "lash", "points": [[5, 2], [5, 9], [9, 9]], "shape_type": "linestrip"},
    ]
    labelme(tmp_path, shapes)
    masks = read(tmp_path)[0][0].load().masks
    assert masks["pupil"].sum() == pytest.approx(np.pi * 36, rel=0.03)
    assert masks["eyelashes"][5, 5]
    assert not masks["eyelashes"][5, 9]


def test_an_unknown_class_is_a_problem(tmp_path):
    labelme(tmp_path, [{"label": "irs", "points": corners(1, 1, 9, 9)}])
    assert "unknown class 'irs'" in read(tmp_path)[1][0]


def test_all_problems_are_listed_together(tmp_path):
    for name in (
        "train/images/ann/1",
        "train/images/ann/2",
        "train/images/bo/3",
        "val/images/bo/4",
    ):
        image(tmp_path / f"{name}.png")
    write_picture(tmp_path / "train/labels/ann/2.png", LABELS[1:])
    write_picture(tmp_path / "train/labels/bo/3.png", LABELS * 85)
    (tmp_path / "val/labels/bo").mkdir(parents=True)
    np.save(tmp_path / "val/labels/bo/4.npy", np.array([{}]), allow_pickle=True)
    problems = "\n".join(read(tmp_path)[1])
    for expected in (
        "1.png has no mask",
        "2.png is 40 x 29 pixels, but its image is 40 x 30",
        "3.png holds the unknown label value 85",
        "4.npy is not a NumPy array of numbers",
        "is in train and val",
    ):
        assert expected in problems


def test_a_label_image_is_not_mistaken_for_a_binary_mask(tmp_path):
    image(tmp_path / "images/a.png")
    write_picture(tmp_path / "iris/a.png", LABELS)
    assert "several grey levels" in read(tmp_path)[1][0]


def test_a_set_without_splits_is_split_by_subject(tmp_path):
    for name in (f"p{person}_{shot}.png" for person in range(20) for shot in range(2)):
        image(tmp_path / "images" / name)
        write_picture(tmp_path / "labels" / name, LABELS)
    samples, problems = read(tmp_path, subject=re.compile(r"p(\d+)_"))
    people = {
        split: {s.subject for s in samples if s.split == split}
        for split in ("train", "val", "test")
    }
    assert len(people["train"]) == 16
    assert len(people["val"]) == 2
    assert len(people["test"]) == 2
    assert problems == []


def test_splits_may_lie_within_images_or_beside_it_and_need_no_labels(tmp_path):
    for name in ("train/ann/1.png", "val/bo/2.png"):
        image(tmp_path / "images" / name)
        write_picture(tmp_path / "labels" / name, LABELS)
    image(tmp_path / "test/images/3.png")
    (tmp_path / "notes.json").write_text("{")
    samples, problems = read(tmp_path)
    assert [sample.subject for sample in samples] == ["ann", "bo", ""]
    assert [sample.split for sample in samples] == ["train", "val", "test"]
    assert [sample.is_labelled for sample in samples] == [True, True, False]
    assert problems == []


def test_one_folder_around_all_images_is_no_person(tmp_path):
    for name in "abc":
        image(tmp_path / f"images/shots/{name}.png")
        write_picture(tmp_path / f"labels/shots/{name}.png", LABELS)
    assert {sample.split for sample in read(tmp_path)[0]} == {"train", "val", "test"}


@pytest.mark.parametrize("own", ["labels/a.png", "masks/a.png"])
def test_a_models_output_never_overrules_a_label(own, tmp_path):
    label_images(tmp_path)
    write_picture(tmp_path / own, LABELS)
    assert re.search("both hold|two masks", read(tmp_path)[1][0])


@pytest.mark.parametrize(
    ("name", "pixels", "cause"),
    [
        ("iris/a.png", LABELS != 2, "white on black"),
        ("iris/a.png", np.dstack([LABELS * 0] * 3 + [LABELS]), "transparency"),
        ("labels/a.jpg", LABELS, "garbles"),
        ("labels/a.png", LABELS == 2, "only 0 and 1"),
    ],
)
def test_a_mask_that_would_be_misread_is_a_problem(name, pixels, cause, tmp_path):
    image(tmp_path / "images/a.png")
    write_picture(tmp_path / name, pixels)
    assert cause in read(tmp_path)[1][0]


def test_an_optimised_palette_keeps_the_labels(tmp_path):
    picture = Image.fromarray(3 - LABELS)  # an optimiser may list the greys in any order
    picture.putpalette(bytes([3, 3, 3, 2, 2, 2, 1, 1, 1, 0, 0, 0]))
    picture.save(tmp_path / "a.png")
    assert np.array_equal(read_labels(tmp_path / "a.png"), LABELS)


def test_an_index_takes_class_synonyms_and_an_iris_drawn_as_a_disc(tmp_path):
    image(tmp_path / "a.png")
    write_picture(tmp_path / "disc.png", LABELS >= 2)
    header = "image,Iris,lashes_mask,pupil_x,pupil_y,pupil_a,pupil_b"
    (tmp_path / "index.csv").write_text(f"{header}\na.png,disc.png,disc.png,20,15,3,3\n")
    masks = read(tmp_path)[0][0].load().masks
    assert not masks["iris"][15, 20]
    assert masks["iris"][15, 14]
    assert "eyelashes" in masks


def resaved(rows, delimiter=",", cell=lambda text: text, above=""):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows([[cell(text) for text in row] for row in rows])
    return above + out.getvalue()


@pytest.mark.parametrize(
    "save",
    [
        lambda rows: "\ufeff" + resaved(rows),
        lambda rows: resaved(rows, ";", lambda text: re.sub(r"(?<=\d)\.(?=\d)", ",", text)),
        lambda rows: resaved(rows, "\t", lambda text: f" {text} ".replace("/", "\\")),
        lambda rows: resaved(
            [[c.upper() for c in rows[0]], *rows[1:], [""] * 5], above="My eyes,,\n\n"
        ),
        lambda rows: resaved(rows, cell=lambda text: text.zfill(3) if text.isdigit() else text),
    ],
    ids=["BOM", "semicolons and decimal commas", "tabs and backslashes", "title", "zeros"],
)
def test_an_index_saved_by_a_spreadsheet_reads_the_same(save, data, tmp_path):
    root = shutil.copytree(data, tmp_path / "data")
    clean = read_dataset(root, [])
    rows = list(csv.reader((root / "index.csv").read_text().splitlines()))
    (root / "index.csv").write_text(save(rows), encoding="utf-8", newline="")
    samples, problems = read(root)
    assert samples == clean
    assert problems == []


def test_a_bad_cell_is_named_with_its_line(tmp_path):
    Image.new("L", (9, 9)).save(tmp_path / "a.png")
    (tmp_path / "index.csv").write_text("image,split,pupil_x\na.png,tset,\na.png,train,n/a\n")
    first, second = read(tmp_path)[1]
    assert "line 2: the split 'tset'" in first
    assert "line 3: pupil_x is 'n/a'" in second


def test_a_folder_of_nothing_is_refused(tmp_path):
    with pytest.raises(InvalidFile, match="holds no labelled image"):
        read(tmp_path)
