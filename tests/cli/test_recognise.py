import json
from pathlib import Path

import cv2
import numpy as np
import pytest

import iriskit
from iriskit.io.image_writer import write_picture
from iriskit.synthetic.render import render_eye


@pytest.fixture(scope="module")
def images():
    named = {"a0": (0, 0), "a1": (0, 1), "b0": (1, 0), "b1": (1, 1)}
    return {name: render_eye(*seeds, difficulty=0.1).image for name, seeds in named.items()}


@pytest.fixture(autouse=True)
def _folder(images, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, image in images.items():
        write_picture(Path(f"{name}.png"), image)


def test_compare_tells_by_its_exit_status(cli, images):
    iriskit.encode("a1.png").save("a1.iris")
    write_picture(Path("flat.png"), np.zeros((90, 90), np.uint8))
    write_picture(Path("two.png"), np.hstack([images["b1"], images["a1"]]))
    others = "a1.iris", "b0.png", "flat.png", "two.png"
    assert [cli("compare", "a0.png", other).exit_code for other in others] == [0, 3, 1, 1]
    assert cli("compare", "a0.png", "two.png", "--eye", 1).exit_code == 0
    assert cli("compare", "a0.png", "a1.png", "--false-match-rate", 2).exit_code == 2


@pytest.mark.parametrize(
    "command",
    [
        "assess a1.png",
        "enroll g.db ada a1.png",
        "identify g.db a1.png",
        "compare a1.png a0.png",
        "compare a0.iris a1.png",
    ],
)
def test_the_second_eye_of_an_image_with_one_is_an_error(command, cli):
    iriskit.Gallery("g.db").close()
    iriskit.encode("a0.png").save("a0.iris")
    result = cli(*command.split(), "--eye", 1)
    assert result.exit_code == 1
    assert "no eye 1 in a1.png, which shows 1" in result.stderr
    assert cli(*command.split(), "--eye", 0).exit_code in (0, 3)


def test_a_gallery_refuses_another_encoder_than_its_own(cli):
    cli("enroll", "free.db", "ada", "a0.png", "--encoder", "gabor-1")
    assert cli("enroll", "free.db", "bo", "b0.png").exit_code == 0
    cli("gallery", "export", "free.db", "free.jsonl")
    iriskit.Gallery("g.db").close()
    for command in ("enroll g.db ada a0.png --encoder gabor-1", "gallery import g.db free.jsonl"):
        result = cli(*command.split())
        assert result.exit_code == 2
        assert "g.db holds templates of the encoder learnt-1, not of gabor-1. A" in result.stderr


def test_enrol_identify_and_remove(cli):
    assert cli("enroll", "g.db", "[red]ada", "a0.png").exit_code == 0
    assert json.loads(cli("identify", "g.db", "a1.png", "--json").stdout)[0]["name"] == "[red]ada"
    assert cli("identify", "g.db", "b0.png").exit_code == 3
    assert "already enrolled as '[red]ada'" in cli("enroll", "g.db", "bo", "a1.png").stderr
    assert cli("gallery", "export", "g.db", "all.jsonl").exit_code == 0
    assert [cli("gallery", "remove", "g.db", "bo").exit_code for _ in range(2)] == [0, 2]
    assert cli("gallery", "import", "g.db", "all.jsonl").stdout == "1 imported\n"
    assert json.loads(cli("gallery", "list", "g.db", "--json").stdout) == {"[red]ada": 1, "bo": 1}


def test_a_useless_image_is_refused_with_the_reason(cli, images):
    write_picture(Path("blurred.png"), cv2.GaussianBlur(images["a0"], (0, 0), 7))
    result = cli("enroll", "g.db", "ada", "blurred.png", "a1.png")
    assert (result.exit_code, "out of focus" in result.stderr) == (1, True)
    assert json.loads(cli("gallery", "list", "g.db", "--json").stdout) == {"ada": 1}
    assert json.loads(cli("assess", "blurred.png", "--json").stdout)[0]["faults"] == [
        "out of focus"
    ]


def test_a_plain_folder_of_people_can_be_evaluated(cli, images):
    for name, image in images.items():
        write_picture(Path("people", name[0], f"{name}.png"), image)
    result = cli("evaluate", "people", "--recognition", "--split", "all", "--json")
    assert json.loads(result.stdout)["people"]["genuine_pairs"] == 2


def test_an_image_without_a_template_counts_as_a_failed_match(cli):
    write_picture(Path("flat.png"), np.zeros((90, 90), np.uint8))
    write_picture(Path("c0.png"), render_eye(2).image)
    Path("index.csv").write_text(
        "image,subject,eye\na0.png,1,L\na1.png,1,left\nflat.png,1,L\nb0.png,1,R\nb1.png,1,R\n"
        "c0.png,2,L\n"
    )
    result = cli("evaluate", ".", "--recognition", "--split", "all", "--json", "--out", "out")
    (summary,) = json.loads(result.stdout).values()
    assert (summary["genuine_pairs"], summary["impostor_pairs"]) == (4, 11)
    assert (summary["failure_to_enrol"], summary["fnmr_1e-3"], summary["eer"]) == pytest.approx(
        (1 / 6, 0.5, 0.5)
    )
    assert len(list(Path("out").iterdir())) == 4
