import json

import pytest

pytestmark = pytest.mark.usefixtures("among_shots")


def test_a_useless_image_is_measured_and_its_faults_are_named(cli):
    result = cli("assess", "blurred.png", "--json")
    assert result.exit_code == 0
    assert "out of focus" in json.loads(result.stdout)[0]["faults"]


def test_each_eye_of_a_record_is_assessed(cli):
    rows = json.loads(cli("assess", "a0-b0.iso", "--json").stdout)
    assert [row["side"] for row in rows] == ["right", "left"]
    assert [row["eye"] for row in rows] == [0, 1]


def test_each_eye_of_a_frame_is_assessed(cli):
    assert "blurred-b0.png (eye 0): useless" in cli("assess", "blurred-b0.png").stdout


def test_an_image_without_an_eye_does_not_cost_the_others(cli):
    result = cli("assess", "flat.png", "a0.png", "--json")
    assert result.exit_code == 1
    assert [row["file"] for row in json.loads(result.stdout)] == ["a0.png"]
