"""Searches with both eyes, through `identify` and `verify`."""

from dataclasses import replace

import numpy as np
import pytest

import iriskit
from iriskit.recognition.encoder import load_encoder
from iriskit.recognition.threshold import FALSE_MATCH_RATE, match_threshold

# How often a stranger is as near as such a picture is to its eye.
GOOD = 1e-30
WEAK = 2e-5  # no match alone, even with one name's two templates
POOR = 0.05


@pytest.fixture(scope="module")
def left(stranger):
    return stranger(100)


@pytest.fixture(scope="module")
def right(stranger):
    return stranger(101)


@pytest.fixture
def people(empty, stranger, left, right):
    """Both of ada's eyes, without sides, among 18 others."""
    empty.add((str(number // 2), stranger(number)) for number in range(18))
    empty.add([("ada", left), ("ada", right)])
    return empty


def test_two_weak_eyes_add_up_to_a_match(people, left, right, picture_of):
    weak = [picture_of(left, WEAK), picture_of(right, WEAK)]
    assert people.identify(weak[0]) == []
    assert people.identify(weak[1]) == []
    (match,) = people.identify(weak)
    assert match.name == "ada"
    assert match.distance <= match.threshold


def test_two_weak_eyes_are_verified(people, left, right, picture_of):
    weak = (picture_of(left, WEAK), picture_of(right, WEAK))
    assert not people.verify("ada", weak[0]).is_match
    assert people.verify("ada", weak).is_match
    assert not people.verify("0", weak).is_match


def test_an_eye_that_the_scan_passes_over_still_counts(
    people, left, right, picture_of, names_found
):
    nearly = picture_of(left, 3e-7)
    assert names_found(people, [nearly, replace(left, bits=bytes(len(left.bits)))]) == []
    assert names_found(people, [nearly, picture_of(right, 5e-3)]) == ["ada"]


def test_two_poor_eyes_are_no_match(people, left, right, picture_of):
    assert not people.verify("ada", [picture_of(left, POOR), picture_of(right, POOR)]).is_match


def test_the_order_of_the_eyes_does_not_matter(people, left, right, picture_of):
    weak = [picture_of(left, WEAK), picture_of(right, WEAK / 10)]
    assert people.identify(weak) == people.identify(weak[::-1])


def test_one_good_eye_is_enough_beside_a_useless_one(people, left, picture_of):
    good = picture_of(left, GOOD)
    (match,) = people.identify([replace(left, bits=bytes(len(left.bits))), good])
    assert match.name == "ada"
    assert match.distance == iriskit.compare(good, left).distance


def test_one_good_eye_is_enough_if_the_other_is_not_enrolled(empty, left, right, names_found):
    empty.add([("ada", left)])
    assert names_found(empty, [right, left]) == ["ada"]


def test_two_perfect_eyes_give_one_match_at_no_distance(people, left, right):
    (match,) = people.identify([left, right])
    assert match.distance == 0


def test_swapped_sides_do_not_hide_a_person(empty, left, right, picture_of, names_found):
    empty.add([("ada", replace(left, side="left")), ("ada", replace(right, side="right"))])
    swapped = [picture_of(left, WEAK, "right"), picture_of(right, WEAK, "left")]
    assert names_found(empty, swapped) == ["ada"]


def test_probes_of_one_stated_side_do_not_add_up(people, left, right, picture_of):
    assert people.identify([picture_of(left, WEAK, "left"), picture_of(right, WEAK, "left")]) == []


def test_enrolled_templates_of_one_stated_side_do_not_add_up(empty, left, right, picture_of):
    empty.add([("ada", replace(left, side="left")), ("ada", replace(right, side="left"))])
    assert empty.identify([picture_of(left, WEAK), picture_of(right, WEAK)]) == []


def test_probes_that_resemble_each_other_do_not_add_up(empty, left, picture_of):
    """A stranger's eye happens to be near both of a person's eyes, and is photographed twice."""
    empty.add([("ada", picture_of(left, WEAK, seed=1)), ("ada", picture_of(left, WEAK, seed=2))])
    assert empty.identify([left, picture_of(left, 1e-120)]) == []


def test_two_probes_near_one_enrolled_template_do_not_add_up(people, left, picture_of):
    probes = [picture_of(left, WEAK, "left", seed=1), picture_of(left, WEAK, "right", seed=2)]
    assert people.identify(probes) == []


def test_two_probes_near_two_pictures_of_one_eye_do_not_add_up(empty, left, picture_of):
    again = picture_of(left, GOOD)
    empty.add([("ada", left), ("ada", again)])
    assert empty.identify([picture_of(left, WEAK, seed=1), picture_of(again, WEAK, seed=2)]) == []


@pytest.mark.parametrize("copies", [1, 2])
def test_copies_of_one_template_are_that_template(copies, people, left, picture_of):
    good = picture_of(left, GOOD)
    assert people.identify([good] * copies) == people.identify(good)


def test_one_template_is_compared_at_the_rate_for_each_enrolled_one(people, left, picture_of):
    good = picture_of(left, GOOD)
    expected = iriskit.compare(good, left, false_match_rate=FALSE_MATCH_RATE / 20)
    assert people.identify(good) == [replace(expected, name="ada")]


def test_more_probes_tighten_the_threshold(people, left, right):
    (match,) = people.identify(np.array([left, right]))
    comparisons = 2 * len(people)
    rate = FALSE_MATCH_RATE / 2 / comparisons  # the other half is for two eyes together
    assert match.threshold == pytest.approx(match_threshold(load_encoder(left.encoder), rate))


def test_no_template_is_refused(people):
    with pytest.raises(ValueError, match="no template to search with"):
        people.identify([])


@pytest.mark.parametrize("wrong", ["eye.png", ["eye.png"]])
def test_what_is_no_template_is_named(wrong, people):
    with pytest.raises(TypeError, match="Template from `encode`, not str"):
        people.verify("ada", wrong)
