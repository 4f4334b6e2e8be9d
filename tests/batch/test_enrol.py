from pathlib import Path

import pytest

import iriskit
from iriskit.batch.enrol import people_in
from iriskit.recognition.captures import Choice


def only_file(folder, path, choice):
    (folder / path).parent.mkdir(parents=True)
    (folder / path).touch()
    (file,) = people_in(folder, choice)
    return file


@pytest.mark.parametrize(
    ("path", "side"),
    [
        ("ada/L/1.png", "left"),
        ("ada/r/1.iris", "right"),
        ("ada/2024/Left/a/1.mp4", "left"),
        ("ada/right/R/1.png", "right"),
        ("ada/leftover/1.png", None),
        ("ada/left.png", None),
        ("L/1.png", None),  # a name
    ],
)
def test_a_folder_below_the_name_gives_the_side(path, side, tmp_path):
    file = only_file(tmp_path, path, Choice())
    assert file.name == Path(path).parts[0]
    assert file.choice.side == side


@pytest.mark.parametrize(("path", "side"), [("ada/1.png", "left"), ("ada/R/1.png", "right")])
def test_a_given_side_is_for_the_files_whose_folders_give_none(path, side, tmp_path):
    assert only_file(tmp_path, path, Choice(side="left")).choice.side == side


def test_folders_that_give_both_sides_are_refused(tmp_path):
    with pytest.raises(iriskit.InvalidFile, match="for left eyes and one for right"):
        only_file(tmp_path, "ada/L/right/1.png", Choice())
