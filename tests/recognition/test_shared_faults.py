"""Strangers must not match through a fault that they share, and an eye must match itself."""

import cv2
import numpy as np
import pytest

import iriskit
from iriskit.recognition import outlines
from iriskit.recognition.camera_pattern import without_camera_pattern
from iriskit.recognition.encoder import encoder_names
from iriskit.synthetic.render import render_eye

STRANGERS = 6
Y, X = np.indices((480, 640), np.float32)


def stripes(depth, period, angle):
    wave = depth * np.sin(2 * np.pi * (X * np.cos(angle) + Y * np.sin(angle)) / period)
    return lambda grey, eye: grey + wave


def spokes(grey, eye):
    return grey + 30 * np.sin(21 * np.arctan2(Y - eye.pupil.y, X - eye.pupil.x))


def printed_lens(grey, eye):
    x, y = (X - eye.limbus.x) / eye.limbus.radius, (Y - eye.limbus.y) / eye.limbus.radius
    dots = np.sign(cv2.GaussianBlur(np.random.default_rng(1).normal(size=(200, 200)), (0, 0), 2))
    ink = np.median(grey[eye.masks.iris]) + 30 * cv2.remap(
        np.float32(dots), 99 * x + 99, 99 * y + 99, 1
    )
    return np.where(eye.masks.iris & (np.hypot(x, y) > 0.6), 0.2 * grey + 0.8 * ink, grey)


FAULTS = {
    "banding": stripes(30, 14, np.pi / 2),
    "moire": stripes(30, 11, 0.4),
    "spokes": spokes,
    "motion": lambda grey, eye: cv2.blur(grey, (41, 1)),
}


@pytest.fixture(scope="module")
def people():
    pictures = [render_eye(seed, difficulty=0).image for seed in range(STRANGERS)]
    return [(np.float32(grey), iriskit.segment(grey)) for grey in pictures]


def templates_under(fault, people, encoder):
    made = []
    for grey, eye in people:
        try:
            made.append(iriskit.encode(fault(grey, eye), eye, encoder=encoder))
        except iriskit.UnfitImage:
            continue
    return made


def matching_pairs(templates):
    pairs = [(a, b) for number, a in enumerate(templates) for b in templates[:number]]
    return sum(iriskit.compare(a, b).is_match for a, b in pairs)


@pytest.mark.parametrize("encoder", encoder_names())
@pytest.mark.parametrize("fault", FAULTS)
def test_strangers_do_not_match_through_a_shared_fault(fault, encoder, people):
    assert matching_pairs(templates_under(FAULTS[fault], people, encoder)) == 0


def test_the_default_encoder_leaves_a_printed_lens_out(people):
    def outer_bits(templates):
        return sum(
            int(word >> 10).bit_count() for one in templates for word in one.words[:, 1].flat
        )

    clean = templates_under(lambda grey, eye: grey, people, "learnt-2")
    under_lens = templates_under(printed_lens, people, "learnt-2")
    assert outer_bits(under_lens) < 0.1 * outer_bits(clean)
    assert matching_pairs(under_lens) == 0


@pytest.mark.parametrize("encoder", encoder_names())
def test_distances_and_a_gallery_judge_as_compare_does(encoder, people, tmp_path):
    made = templates_under(FAULTS["banding"], people, encoder)
    expected = [[iriskit.compare(a, b).distance for b in made] for a in made]
    assert np.array_equal(iriskit.distances(made, made), expected)
    assert np.array_equal(expected, np.transpose(expected))
    with iriskit.Gallery(tmp_path / "people.db", encoder=encoder) as gallery:
        gallery.add((str(number), template) for number, template in enumerate(made[1:]))
        assert gallery.identify(made[0]) == []
        assert not gallery.verify("0", made[0]).is_match


@pytest.mark.parametrize("fault", ["banding", "moire"])
def test_an_eye_matches_itself_under_a_cameras_pattern(fault, people):
    clean = templates_under(lambda grey, eye: grey, people, "learnt-2")
    patterned = templates_under(FAULTS[fault], people, "learnt-2")
    assert len(patterned) == STRANGERS
    assert all(map(iriskit.compare, clean, patterned))


def test_a_cameras_pattern_is_taken_out_and_the_picture_stays(rendered):
    picture = rendered.image[100:388, 140:428].astype(np.float32)
    wave = np.float32(stripes(6, 9.3, 0.7)(0, None)[:288, :288])
    middle = np.s_[48:-48, 48:-48]
    assert (without_camera_pattern(picture + wave) - picture)[middle].std() < 0.3 * wave.std()
    assert (without_camera_pattern(picture) - picture)[middle].std() < 0.5


def test_a_stretched_picture_matches_better_for_the_correction(rendered):
    matrix = outlines.stretch(0.3j)
    matrix[:, 2] = rendered.limbus.centre - matrix[:, :2] @ rendered.limbus.centre
    stretched = cv2.warpAffine(rendered.image, matrix, (640, 480), borderMode=cv2.BORDER_REPLICATE)
    corrected, plain = (
        iriskit.compare(*(iriskit.encode(g, encoder=name) for g in (rendered.image, stretched)))
        for name in ("learnt-2", "learnt-1")
    )
    assert corrected.distance < 0.25
    assert corrected.distance < plain.distance - 0.1


def test_a_half_hidden_pupil_is_completed_from_its_visible_arc():
    limbus = iriskit.Ellipse(320, 240, 100, 100)
    true_pupil = iriskit.Ellipse(320, 240, 40, 40)
    too_flat = iriskit.Ellipse(320, 246, 39, 34)  # it follows the lower arc
    iris = (limbus.reach(X, Y) < 1) & (true_pupil.reach(X, Y) > 1) & (Y > 246)
    pupil, _ = outlines.completed(too_flat, limbus, iris)
    assert pupil.b > 37.5
    assert pupil.y == pytest.approx(240, abs=3)
