"""Eyes without a pupil or a limbus, and shut ones."""

import json

import numpy as np
import pytest

import iriskit
from iriskit.eye import ShutEye
from iriskit.io.image_writer import write_picture

each_part = pytest.mark.parametrize("part", ["pupil", "limbus"])


@each_part
def test_encode_names_the_missing_part(part, rendered, eye, without):
    with pytest.raises(iriskit.UnfitImage, match=f"In the array, no {part} shows"):
        iriskit.encode(rendered.image, without(part, eye))


@each_part
def test_assess_fails_the_image_and_measures_no_ring(part, rendered, eye, without):
    quality = iriskit.assess(rendered.image, without(part, eye))
    assert quality.faults[0].startswith(f"no {part} shows")
    assert quality.reasons[0] == quality.faults[0]
    assert quality.score == 0
    assert quality.usable_area is None


def test_an_iris_without_a_pupil_still_has_its_size(rendered, eye, without):
    quality = iriskit.assess(rendered.image, without("pupil", eye))
    assert quality.iris_radius_pixels == eye.limbus.radius


@each_part
def test_a_burst_passes_over_such_a_picture(part, rendered, seeing, without):
    seeing(lambda eye, _: without(part, eye) if eye.masks.shape == (480, 640) else eye)
    whole = rendered.image[:-2]
    assert iriskit.encode_best([rendered.image, whole]) == iriskit.encode(whole)
    with pytest.raises(iriskit.UnfitImage, match=f"no {part} shows"):
        iriskit.encode_best([rendered.image])


@each_part
def test_the_commands_lose_only_that_eye(part, rendered, seeing, without, cli, tmp_path):
    image = tmp_path / "two.png"
    write_picture(image, np.hstack([rendered.image, rendered.image]))
    seeing(lambda eye, number: eye if number else without(part, eye))
    enrolled = cli("enroll", tmp_path / "people.db", "ada", image)
    assert f"(eye 0), no {part} shows" in enrolled.stderr
    with iriskit.Gallery(tmp_path / "people.db") as gallery:
        assert gallery.names() == {"ada": 1}
    assert f"useless\n  - no {part} shows" in cli("assess", image).stdout
    assert json.loads(cli("assess", image, "--json").stdout)[0]["dilation"] is None


@pytest.mark.parametrize(
    "use", [iriskit.encode, iriskit.assess, lambda image: iriskit.encode_best([image, 0 * image])]
)
def test_a_shut_eye_is_called_shut(use, rendered, seeing):
    seeing(lambda eye, _: ShutEye(eye.place, 0.9))
    with pytest.raises(iriskit.EyeNotFound, match="is shut") as caught:
        use(rendered.image)
    assert caught.value.is_shut
