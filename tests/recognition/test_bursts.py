import weakref

import cv2
import numpy as np
import pytest

import iriskit
from iriskit.recognition.bursts import best_of_video
from iriskit.recognition.captures import Choice
from iriskit.synthetic.render import render_eye


@pytest.fixture(scope="module")
def sharp():
    return render_eye(0, 0, difficulty=0.1).image


@pytest.fixture(scope="module")
def soft(sharp):
    return cv2.GaussianBlur(sharp, (0, 0), 2)


@pytest.fixture(scope="module")
def useless(sharp):
    return cv2.GaussianBlur(sharp, (0, 0), 7)


@pytest.fixture(scope="module")
def blank(sharp):
    return np.full_like(sharp, 128)


@pytest.mark.parametrize("place", range(4))
def test_the_best_picture_is_found_wherever_it_comes(place, sharp, soft, useless, blank):
    burst = [useless, blank, soft]
    burst.insert(place, sharp)
    assert iriskit.encode_best(iter(burst)) == iriskit.encode(sharp)


def test_a_picture_with_a_fault_is_passed_over(sharp, soft):
    tiny = cv2.resize(sharp, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    assert iriskit.assess(tiny).faults
    assert iriskit.encode_best([tiny, soft]) == iriskit.encode(soft)


def test_the_options_are_those_of_encode(sharp):
    options = {"side": "left", "encoder": "gabor-1", "model": "fast"}
    assert iriskit.encode_best(sharp[np.newaxis], **options) == iriskit.encode(sharp, **options)


def test_a_camera_may_write_each_picture_into_one_array(sharp, useless):
    def camera():
        buffer = sharp.copy()
        yield buffer
        buffer[:] = useless
        yield buffer

    assert iriskit.encode_best(camera()) == iriskit.encode(sharp)


def test_earlier_pictures_are_let_go(sharp):
    handed_out = []

    def camera():
        for _ in range(5):
            picture = sharp.copy()
            handed_out.append(weakref.ref(picture))
            yield picture
        assert [picture() is None for picture in handed_out[:3]] == [True] * 3

    iriskit.encode_best(camera())


def test_a_burst_without_an_eye_is_an_error(blank):
    for burst in ([], [blank]):
        with pytest.raises(iriskit.EyeNotFound, match="in the burst"):
            iriskit.encode_best(burst)


def test_a_burst_of_useless_pictures_is_refused_with_the_reason(useless, blank):
    with pytest.raises(iriskit.UnfitImage, match=r"No picture of the burst will do.*out of focus"):
        iriskit.encode_best([useless, blank])


def test_a_picture_with_two_eyes_is_refused(sharp):
    with pytest.raises(iriskit.UnfitImage, match="There are 2 eyes in picture 1 of the burst"):
        iriskit.encode_best([sharp, np.hstack([sharp, sharp])])


def test_an_unreadable_picture_is_not_passed_over(sharp):
    with pytest.raises(iriskit.InvalidImage):
        iriskit.encode_best([sharp, b"no image"])


def test_one_image_is_not_taken_for_a_burst_of_its_rows(sharp):
    for image in (sharp, np.dstack([sharp] * 3), b"bytes"):
        with pytest.raises(TypeError, match="several images"):
            iriskit.encode_best(image)


def test_a_video_gives_its_best_frame(sharp, useless, blank, film, templates, tmp_path):
    video = film(tmp_path / "eye.mp4", [useless, blank, sharp, useless])
    template = iriskit.encode_best(str(video))
    assert template.faults == ()
    assert iriskit.compare(template, templates[0][1]).is_match


def test_an_eye_s_number_counts_only_in_frames_that_show_both(
    sharp, soft, blank, film, templates, tmp_path
):
    other = render_eye(1, 0, difficulty=0.1).image
    video = film(tmp_path / "face.mp4", [np.hstack([blank, other]), np.hstack([soft, other])])
    best = best_of_video(video, iriskit.Segmenter(), Choice(0), templates[0][1].encoder)
    assert best.frame == 1
    assert iriskit.compare(best.template, templates[0][1]).is_match
