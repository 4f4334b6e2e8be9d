import json
from pathlib import Path

import pytest

import iriskit
from iriskit.recognition.gallery.export import read_entries

pytestmark = pytest.mark.usefixtures("among_shots")


@pytest.fixture
def enrolled_sides(cli):
    def read():
        cli("gallery", "export", "g.db", "g.jsonl")
        return [template.stated_side for _, template in read_entries(Path("g.jsonl"))]

    return read


def names(cli):
    return json.loads(cli("gallery", "list", "g.db", "--json").stdout)


def test_a_frame_with_two_eyes_enrols_both_without_guessing_their_sides(cli, enrolled_sides):
    result = cli("enroll", "g.db", "ada", "b1-a1.png")
    assert result.exit_code == 0
    assert "enrolled as 'ada': b1-a1.png (eye 1)" in result.stdout
    assert enrolled_sides() == [None, None]


@pytest.mark.parametrize(
    ("arguments", "sides"),
    [
        ("a0-b0.iso", ["right", "left"]),
        ("a0-b0.iso --side left", ["left"]),
        ("a0-b0.iso --eye 0", ["right"]),
        ("a0.png --side right", ["right"]),
        ("b1-a1.png --eye 1 --side left", ["left"]),
    ],
)
def test_a_side_is_the_record_s_or_the_one_given(arguments, sides, cli, enrolled_sides):
    assert cli("enroll", "g.db", "ada", *arguments.split()).exit_code == 0
    assert enrolled_sides() == sides


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("blurred.png a1.png", "blurred.png is useless for matching: out of focus"),
        ("blurred-b0.png", "blurred-b0.png (eye 0) is useless for matching: out of focus"),
        ("flat-a0.iso", "No open eye was found in flat-a0.iso (eye 0)"),
    ],
)
def test_an_unusable_eye_does_not_cost_the_other(arguments, reason, cli):
    result = cli("enroll", "g.db", "ada", *arguments.split())
    assert result.exit_code == 1
    assert reason in result.stderr
    assert names(cli) == {"ada": 1}


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("three.png", "There are 3 eyes in three.png"),
        ("b1-a1.png --side left", "There are 2 eyes in b1-a1.png"),
        ("a0-b0.iso --eye 0 --side left", "says that a0-b0.iso (eye 0) is a right eye"),
        ("blurred.iris", "blurred.iris is useless for matching: out of focus"),
        ("left.iris --side right", "left.iris is a template of a left eye"),
    ],
)
def test_nothing_is_enrolled_of_a_file_that_is_refused(arguments, reason, cli):
    iriskit.encode("blurred.png").save("blurred.iris")
    iriskit.encode("a0.png", side="left").save("left.iris")
    result = cli("enroll", "g.db", "ada", *arguments.split())
    assert result.exit_code == 1
    assert reason in result.stderr
    assert names(cli) == {}


def test_a_video_enrols_its_best_frame(cli, shots, film):
    film("a.mp4", [shots["blurred"], shots["a0"], shots["blurred"]])
    assert cli("enroll", "g.db", "ada", "a.mp4").exit_code == 0
    assert cli("identify", "g.db", "a1.png").exit_code == 0


def test_an_eye_under_another_name_is_enrolled_with_a_warning(cli):
    cli("enroll", "g.db", "[red]ada", "a0.png")
    result = cli("enroll", "g.db", "bo", "a1.png")
    assert result.stderr == "Warning: a1.png: This eye is already enrolled as '[red]ada'.\n"
    assert names(cli) == {"[red]ada": 1, "bo": 1}


@pytest.mark.parametrize("arguments", ["ada b0.png people/ada/a.iris", "--people people"])
def test_a_new_gallery_takes_the_encoder_of_a_saved_template(arguments, cli):
    iriskit.encode("a0.png", encoder="gabor-1").save("people/ada/a.iris")
    assert cli("enroll", "g.db", *arguments.split()).exit_code == 0
    with iriskit.Gallery("g.db") as gallery:
        assert gallery.encoder == "gabor-1"


def test_a_gallery_keeps_its_encoder(cli):
    cli("enroll", "g.db", "ada", "a0.png", "--encoder", "gabor-1")
    assert cli("enroll", "g.db", "bo", "b0.png").exit_code == 0
    result = cli("enroll", "g.db", "cy", "c0.png", "--encoder", "learnt-1")
    assert result.exit_code == 2
    assert "g.db holds templates of the encoder gabor-1, not of learnt-1. A" in result.stderr


def test_a_saved_template_of_another_encoder_than_the_gallery_s_is_refused(cli):
    iriskit.Gallery("g.db", encoder="learnt-1").close()
    iriskit.encode("a0.png", encoder="gabor-1").save("a.iris")
    result = cli("enroll", "g.db", "ada", "a.iris")
    assert result.exit_code == 1
    assert "a.iris is a template of the encoder gabor-1, not of learnt-1" in result.stderr


@pytest.mark.parametrize("arguments", ["ada", "a0.png a1.png", "ada --people ."])
def test_a_call_without_one_name_for_each_file_makes_no_gallery(arguments, cli):
    assert cli("enroll", "g.db", *arguments.split()).exit_code == 2
    assert not Path("g.db").exists()
