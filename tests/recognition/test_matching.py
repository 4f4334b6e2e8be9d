import math
import stat
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import iriskit
from iriskit.evaluation.metrics.recognition import decidability, equal_error_rate, fnmr_at
from iriskit.recognition.encoder import load_encoder

SHAPE = load_encoder("learnt-1").shape.words
STORED = Path(__file__).parents[1] / "stored"


def made(code, mask):
    return iriskit.Template("learnt-1", np.stack([code, mask], axis=1).astype("<u2").tobytes())


def random_code(seed):
    return np.random.default_rng(seed).integers(0, 2**16, (SHAPE[0], SHAPE[2]))


def test_two_shots_of_an_eye_match_and_two_eyes_do_not(templates):
    for n, (first, _) in enumerate(templates):
        assert [bool(iriskit.compare(first, b)) for _, b in templates] == [n == m for m in range(3)]


def test_distances_are_those_of_compare_in_any_order_and_on_any_threads(templates):
    flat = [template for shots in templates for template in shots]
    expected = np.array([[iriskit.compare(a, b).distance for b in flat] for a in flat])
    assert np.array_equal(expected, expected.T)
    assert np.array_equal(iriskit.distances(flat[:2], flat * 1500), np.tile(expected[:2], 1500))
    assert iriskit.distances([], flat).shape == (0, 6)


@pytest.mark.parametrize("degrees", [-20, -3.3, 0.6, 12])
@pytest.mark.parametrize(("encoder", "tolerance"), [("learnt-1", 0.4), ("learnt-2", 0.6)])
def test_the_rotation_is_found_to_a_fraction_of_a_degree(degrees, encoder, tolerance, rendered):
    matrix = cv2.getRotationMatrix2D(rendered.limbus.centre, -degrees, 1)  # from +x toward +y
    turned = cv2.warpAffine(rendered.image, matrix, (640, 480), borderMode=cv2.BORDER_REPLICATE)
    match = iriskit.compare(*(iriskit.encode(g, encoder=encoder) for g in (rendered.image, turned)))
    assert match.is_match
    assert math.degrees(match.rotation) == pytest.approx(degrees, abs=tolerance)


@given(seed=st.integers(0, 99), shift=st.integers(-7, 7), hidden=st.integers(0, 12))
def test_the_distance_is_the_normalised_share_of_differing_bits(seed, shift, hidden):
    code, flips = random_code(seed), random_code(seed + 100) & random_code(seed + 200)
    mask = np.full_like(code, 0xFFFF >> hidden)
    common = code.size * (16 - hidden)
    share = sum(int(word).bit_count() for word in (flips & mask).flat) / common
    other = made(np.roll(code ^ flips, 2 * shift, axis=1), np.full_like(code, 0xFFFF))
    expected = 0.5 - (0.5 - share) * math.sqrt(min(common / 7000, 1))
    assert iriskit.compare(made(code, mask), other).distance == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("mask", [0, 1])
def test_too_few_bits_in_common_are_never_a_match(mask):
    template = made(random_code(0), np.full_like(random_code(0), mask))
    match = iriskit.compare(template, template, false_match_rate=0.1)
    assert match.distance == 1
    assert match.rotation == 0
    assert not match.is_match


def test_a_lower_false_match_rate_tightens_the_threshold(templates):
    lax, strict = (iriskit.compare(*templates[0], false_match_rate=r) for r in (1e-3, 1e-9))
    assert strict.threshold < lax.threshold < 0.44
    with pytest.raises(ValueError, match="false-match rate"):
        iriskit.compare(*templates[0], false_match_rate=1)


def test_templates_of_different_encoders_are_refused(templates):
    with pytest.raises(iriskit.IriskitError, match="different encoders"):
        iriskit.compare(templates[0][0], iriskit.Template("other", templates[0][0].bits))


def test_a_saved_template_is_small_private_and_checked(templates, tmp_path):
    templates[0][0].save(path := tmp_path / "a.iris")
    assert iriskit.Template.load(path) == templates[0][0]
    assert path.stat().st_size < 4000
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    content = path.read_bytes()
    for damaged in (content[:-1], content[:-1] + bytes([content[-1] ^ 1]), b"", content[20:]):
        path.write_bytes(damaged)
        with pytest.raises(iriskit.InvalidFile, match="damaged"):
            iriskit.Template.load(path)


@pytest.mark.parametrize("encoder", ["gabor-1", "learnt-1"])
def test_a_template_of_version_1_still_matches_its_image(encoder):
    stored = iriskit.Template.load(STORED / f"template-v1-{encoder}.iris")
    again = iriskit.encode(STORED / "run-v1/seen.png", encoder=stored.encoder)
    assert iriskit.compare(stored, again).distance < 0.15


def test_two_eyes_are_refused_until_one_is_chosen(rendered):
    pair = np.hstack([rendered.image, rendered.image[:, ::-1]])
    with pytest.raises(iriskit.UnfitImage, match="2 eyes"):
        iriskit.encode(pair)
    left, right = (iriskit.encode(pair, eye) for eye in iriskit.segment_all(pair))
    alone = iriskit.encode(rendered.image)
    assert iriskit.compare(left, alone).is_match
    assert not iriskit.compare(right, alone).is_match


def test_an_iris_without_texture_is_unfit(eye):
    with pytest.raises(iriskit.UnfitImage, match="next to none"):
        iriskit.encode(np.full((480, 640), 90, np.uint8), eye)


def test_error_rates_count_a_failed_pair_as_a_miss():
    genuine, impostor = np.array([0.1, 0.2, 0.4155, 1]), np.linspace(0.4, 0.499, 100)
    assert fnmr_at(genuine, impostor, np.array([0, 0.15, 0.16, 1])).tolist() == [
        0.5,
        0.5,
        0.25,
        0.25,
    ]
    assert equal_error_rate(genuine, impostor) == 0.25
    assert decidability(np.array([0.1, 0.3, 1]), np.array([0.4, 0.6])) == pytest.approx(3)
