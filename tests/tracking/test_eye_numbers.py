from iriskit import Ellipse
from iriskit.tracking.eye_numbers import EyeNumbers


def iris_at(x):
    return Ellipse(x, 0, 9, 9)


def numbers_through(*frames):
    """Each frame is given as its eyes' x."""
    eye_numbers = EyeNumbers()
    return [eye_numbers.assign([iris_at(x) for x in frame]) for frame in frames]


def test_a_lone_eye_that_shows_far_away_is_the_other_one():
    assert numbers_through([0], [12], [80], [5]) == [[0], [0], [1], [0]]


def test_the_left_eye_is_still_left_after_a_jump_of_the_head():
    assert numbers_through([0, 100], [100, 200])[-1] == [0, 1]


def test_an_eye_keeps_its_number_when_another_opens_to_its_left():
    assert numbers_through([100], [0, 100], [0, 100]) == [[0], [1, 0], [1, 0]]


def test_an_eye_keeps_its_number_through_frames_without_it():
    assert numbers_through([0, 100], [], [100])[-1] == [1]


def test_an_eye_keeps_its_number_when_its_shut_lids_are_taken_for_a_small_one():
    numbers = EyeNumbers()
    for place in (Ellipse(100, 50, 40, 40), Ellipse(140, 90, 7, 7), Ellipse(90, 90, 7, 7)):
        assert numbers.assign([place]) == [0]


def test_an_eye_does_not_take_the_number_of_a_mistake_beside_it():
    numbers = EyeNumbers()
    eye = Ellipse(100, 50, 40, 40)
    numbers.assign([eye, Ellipse(170, 50, 20, 20)])
    numbers.assign([eye])
    assert numbers.assign([Ellipse(150, 50, 40, 40)]) == [0]
