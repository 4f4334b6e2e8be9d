import re

import pytest

from iriskit.datasets.layouts import read_dataset


def read(root, paths, **options):
    """The samples of empty files at these paths, by path."""
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).touch()
    samples = read_dataset(root, [], labelled=False, **options)
    return {sample.image.relative_to(root).as_posix(): sample for sample in samples}


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("001/L/1.jpg", "002/R/1.jpg"),
        ("001/Left/1.jpg", "002/RIGHT/1.jpg"),
        ("001/os/day 2/1.jpg", "002/OD/day 2/1.jpg"),
        ("001/day 2/left eye/1.jpg", "002/day 2/RightEye/1.jpg"),
        ("001/01_L.bmp", "002/06_R.bmp"),
        ("001/S1001L01.jpg", "002/S1002R01.jpg"),
        ("001/L/r1.jpg", "002/R/l1.jpg"),
        ("left/001/1.jpg", "right/002/1.jpg"),
        ("train/001/L/1.jpg", "test/002/R/1.jpg"),
        ("images/001/L/1.jpg", "images/002/R/1.jpg"),
    ],
)
def test_a_folder_or_a_files_name_gives_the_side(left, right, tmp_path):
    samples = read(tmp_path, [left, right])
    assert samples[left].eye == "l"
    assert samples[right].eye == "r"
    assert samples[left].subject == "001"


def test_names_in_one_folder_give_subject_and_side(tmp_path):
    samples = read(tmp_path, ["S1001L01.jpg", "S1002R01.jpg"], subject=re.compile(r"S1(\d+)"))
    assert [sample.eye for sample in samples.values()] == ["l", "r"]


def test_a_subjects_own_name_is_no_side(tmp_path):
    samples = read(tmp_path, ["R7/R7_L.jpg", "L8/L8_R.jpg"])
    assert samples["R7/R7_L.jpg"].eye == "l"
    assert samples["L8/L8_R.jpg"].eye == "r"


def test_a_letter_in_a_few_names_is_no_side(tmp_path):
    samples = read(tmp_path / "left", ["a/x7r2.jpg", "a/old.jpg", "b/bright.jpg"])
    assert {sample.eye for sample in samples.values()} == {""}


def test_the_column_of_an_index_rules(tmp_path):
    (tmp_path / "index.csv").write_text("image,subject,eye\n1/L/a.jpg,1,R\n")
    assert read(tmp_path, [])["1/L/a.jpg"].eye == "r"
