from dataclasses import replace

import numpy as np
import pytest

import iriskit

GOOD = 1e-30  # how often a stranger is as near as such a picture is to its eye


def enrol(gallery, *templates):
    gallery.add(("ada", template) for template in templates)


@pytest.mark.parametrize("sides", [("left", "right"), (None, None), ("left", None)])
def test_two_eyes_are_one_person(sides, empty, stranger, picture_of):
    for seed, side in enumerate(sides):
        enrol(empty, stranger(seed, side), picture_of(stranger(seed), GOOD, side))
    assert empty.mixed_names() == []


def test_three_eyes_are_not(empty, stranger):
    enrol(empty, stranger(0), stranger(1), stranger(2))
    assert empty.mixed_names() == ["ada"]


def test_two_left_eyes_are_not(empty, stranger):
    enrol(empty, stranger(0, "left"), stranger(1, "left"))
    assert empty.mixed_names() == ["ada"]


def test_three_rendered_eyes_are_flagged_and_two_are_not(gallery, templates):
    enrol(gallery, *templates[0], *templates[1])
    assert gallery.mixed_names() == []
    enrol(gallery, *templates[2])
    assert gallery.mixed_names() == ["ada"]


def test_a_poor_picture_that_matches_nothing_still_joins_its_eye(empty, stranger, picture_of):
    poor = picture_of(stranger(0), 1e-3, "left")
    enrol(empty, stranger(0, "left"), stranger(1, "right"), poor)
    assert not iriskit.compare(stranger(0), poor).is_match
    assert empty.mixed_names() == []


def test_a_picture_that_shows_little_iris_is_no_third_eye(empty, stranger):
    words = stranger(2).words.copy()
    words[:, :, 64:] = 0  # a quarter is left
    enrol(empty, stranger(0), stranger(1), replace(stranger(2), bits=words.tobytes()))
    assert empty.mixed_names() == []


def test_a_template_whose_bits_show_a_fault_is_no_third_eye(empty, stranger):
    stripes = stranger(2).words.copy()
    stripes[:, 0] = np.where(np.arange(stripes.shape[2]) % 16 < 8, 0xFFFF, 0)
    enrol(empty, stranger(0), stranger(1), replace(stranger(2), bits=stripes.tobytes()))
    assert empty.mixed_names() == []


def test_pictures_that_are_alike_only_through_a_third_are_one_eye(empty, stranger, picture_of):
    ends = [picture_of(stranger(0), 1e-6, "left", seed) for seed in (1, 2)]
    enrol(empty, *ends)
    assert empty.mixed_names() == ["ada"]
    enrol(empty, stranger(0, "left"), picture_of(ends[0], GOOD, "left", seed=3))
    assert empty.mixed_names() == []


def test_one_mislabelled_picture_flags_nobody(empty, stranger, picture_of):
    mislabelled = picture_of(stranger(1), GOOD, "left")
    enrol(empty, stranger(0, "left"), stranger(1, "right"), mislabelled)
    assert empty.mixed_names() == []


def test_only_the_given_names_are_looked_at(empty, stranger):
    empty.add((name, stranger(seed)) for name in ("cy", "bo", "ada") for seed in range(3))
    assert empty.mixed_names(["cy", "ada"]) == ["ada", "cy"]
