import json
from pathlib import Path

import cv2
import numpy as np
import pytest

import iriskit
from iriskit.io.image_writer import write_picture
from iriskit.synthetic.render import render_eye

EVALUATE = ("evaluate", "people", "--recognition", "--split", "all", "--json")
pytestmark = pytest.mark.usefixtures("in_empty_folder")


@pytest.fixture(scope="module")
def eyes():
    """Two shots of each of three eyes."""
    return [[render_eye(n, shot, difficulty=0.1).image for shot in (0, 1)] for n in range(3)]


@pytest.fixture
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_eyes(eyes, *patterns):
    for shots, pattern in zip(eyes, patterns, strict=False):
        for number, image in enumerate(shots):
            write_picture(Path("people", pattern.format(number)), image)


def figures_of(result):
    return json.loads(result.stdout)["people"]


def test_a_plain_folder_of_people_can_be_evaluated(cli, eyes):
    write_eyes(eyes, "a/{}.png", "b/{}.png")
    assert figures_of(cli(*EVALUATE))["genuine_pairs"] == 2


def test_a_subjects_two_eyes_are_scored_apart(cli, eyes):
    write_eyes(eyes, "a/L/{}.png", "a/R/{}.png", "b/L/{}.png")
    figures = figures_of(cli(*EVALUATE))
    assert figures["people"] == 2
    assert figures["genuine_pairs"] == 3
    assert figures["eer"] == 0


def test_two_eyes_that_no_name_tells_apart_are_refused(cli, eyes):
    write_eyes(eyes, "a/1{}.png", "a/2{}.png", "b/{}.png")
    result = cli(*EVALUATE)
    assert result.exit_code == 2
    assert "two different eyes" in result.stderr


def test_four_images_of_one_eye_are_not_taken_for_two_eyes(cli, eyes):
    write_eyes([eyes[0], eyes[0], eyes[1]], "a/1{}.png", "a/2{}.png", "b/{}.png")
    assert figures_of(cli(*EVALUATE))["genuine_pairs"] == 7


def test_an_image_of_no_side_among_those_with_one_is_refused(cli, eyes):
    write_eyes(eyes, "a/L/{}.png", "a/more/{}.png", "b/L/{}.png")
    assert f"which eye {Path('people/a/more/0.png')} shows" in cli(*EVALUATE).stderr


def test_the_gate_refuses_what_enrolment_does(cli, eyes):
    blurred = cv2.GaussianBlur(eyes[0][0], (0, 0), 7)
    assert iriskit.assess(blurred).faults
    write_eyes([*eyes[:2], [blurred]], "a/{}.png", "b/{}.png", "a/blurred.png")
    figures = figures_of(cli(*EVALUATE))
    assert figures["gate_refused"] == pytest.approx(1 / 5)
    assert figures["gated_genuine_pairs"] == 2


def test_an_image_without_a_template_counts_as_a_failed_match(cli, eyes):
    write_eyes(eyes, "a{}.png", "b{}.png", "c{}.png")
    write_picture(Path("people/flat.png"), np.zeros((90, 90), np.uint8))
    Path("people/index.csv").write_text(
        "image,subject,eye\na0.png,1,L\na1.png,1,left\nflat.png,1,L\nb0.png,1,R\nb1.png,1,R\n"
        "c0.png,2,L\n"
    )
    figures = figures_of(cli(*EVALUATE, "--out", "out"))
    assert figures["genuine_pairs"] == 4
    assert figures["impostor_pairs"] == 11
    assert figures["failure_to_enrol"] == pytest.approx(1 / 6)
    assert figures["fnmr_1e-3"] == 0.5
    assert figures["eer"] == 0.5
    assert len(list(Path("out").iterdir())) == 5
