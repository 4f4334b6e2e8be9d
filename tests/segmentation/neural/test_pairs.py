from iriskit.eye import ShutEye
from iriskit.geometry.shapes import Ellipse
from iriskit.segmentation.neural.pairs import as_faces


def lids(x, y=100, *, radius=10, confidence=0.9, side=None):
    return ShutEye(Ellipse(x, y, radius, radius), confidence, side)


def sides(*sightings):
    return [seen.side if seen else "dropped" for seen in as_faces(sightings, sure=0.8)]


def test_the_eye_on_the_left_of_a_picture_is_the_right_one():
    assert sides(lids(210), lids(100)) == ["left", "right"]


def test_a_mouth_under_two_eyes_is_dropped():
    assert sides(lids(100), lids(210), lids(155, 210, confidence=0.7))[2] == "dropped"


def test_two_faces_side_by_side_keep_their_own_pairs():
    eyes = [lids(100), lids(210), lids(380), lids(490)]
    assert sides(*eyes) == ["right", "left", "right", "left"]


def test_eyes_of_unlike_sizes_or_far_apart_are_no_pair():
    assert sides(lids(100), lids(210, radius=20)) == [None, None]
    assert sides(lids(100), lids(400)) == [None, None]


def test_a_pair_whose_looks_belie_their_places_has_no_sides():
    assert sides(lids(100, side="left"), lids(210, side="right")) == [None, None]
