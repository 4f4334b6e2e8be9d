import itertools
from collections import Counter
from dataclasses import replace

import pytest

import iriskit
from iriskit.recognition import matching
from iriskit.recognition.gallery import duplicates
from iriskit.recognition.threshold import FALSE_MATCH_RATE

COUNT = 40  # templates of `people`, each under its number


@pytest.fixture(autouse=True)
def _small_tiles(monkeypatch):
    monkeypatch.setattr(matching, "BLOCK", 16)
    monkeypatch.setattr(duplicates, "_TILE", 6)
    monkeypatch.setattr(duplicates, "_PROBES_IN_JOB", 4)


@pytest.fixture
def people(empty, stranger):
    empty.add((str(number), stranger(number)) for number in range(COUNT))
    return empty


def pairs(found):
    return [(name, other) for name, other, _ in found]


def test_an_empty_gallery_has_none(empty):
    assert empty.duplicates() == []


def test_strangers_are_none(people):
    assert people.duplicates() == []


def test_a_second_picture_of_a_rendered_eye_is_found(gallery, templates):
    gallery.add([("eve", templates[0][1])])
    assert pairs(gallery.duplicates()) == [("ada", "eve")]


def test_the_match_is_that_of_a_search(people, stranger, picture_of):
    again = picture_of(stranger(7), 1e-20)
    people.add([("eve", again)])
    ((_, _, match),) = people.duplicates()
    expected = iriskit.compare(stranger(7), again, false_match_rate=FALSE_MATCH_RATE / len(people))
    assert match == replace(expected, name="eve")


def test_a_pair_that_only_a_single_comparison_would_match_is_left_out(people, stranger, picture_of):
    again = picture_of(stranger(7), FALSE_MATCH_RATE / 5)
    people.add([("eve", again)])
    assert iriskit.compare(stranger(7), again).is_match
    assert people.duplicates() == []


def test_each_pair_of_names_comes_once_and_the_best_first(people, stranger, picture_of):
    people.add([("eve", picture_of(stranger(3), 1e-20)), ("cy", picture_of(stranger(30), 1e-30))])
    people.add([("eve", stranger(50)), ("3", picture_of(stranger(50), 1e-40))])
    assert pairs(people.duplicates()) == [("eve", "3"), ("30", "cy")]


def test_two_pictures_under_one_name_are_no_duplicate(people, stranger, picture_of):
    people.add([("3", picture_of(stranger(3), 1e-20))])
    assert people.duplicates() == []


def test_names_limit_the_search_and_come_first(people, stranger):
    people.add([("eve", stranger(3)), ("cy", stranger(30))])
    assert pairs(people.duplicates(names=["eve"])) == [("eve", "3")]
    assert pairs(people.duplicates(names="30")) == [("30", "cy")]
    assert people.duplicates(names=[]) == []


def test_an_unknown_name_is_refused(people):
    with pytest.raises(iriskit.UnknownName, match="'eve'"):
        people.duplicates(names=["3", "eve"])


@pytest.mark.parametrize("chosen", [range(COUNT), [0, 5, 6, 17, 18, 39]])
def test_each_pair_is_compared_once_and_counted(chosen, people, stranger, monkeypatch):
    number_of = {stranger(number).bits: number for number in range(COUNT)}
    compared = []

    def scan(probes, blocks, table, **options):
        for other in blocks[0]:
            compared.append(frozenset([number_of[probes[0].bits], number_of[other.tobytes()]]))

    monkeypatch.setattr(matching, "scan", scan)
    reports = []
    people.duplicates(lambda *report: reports.append(report), names=map(str, chosen))
    every_pair = map(frozenset, itertools.combinations(range(COUNT), 2))
    expected = [pair for pair in every_pair if pair & set(chosen)]
    assert Counter(compared) == Counter(expected)
    done, total = reports[-1]
    assert done == len(expected)
    assert total == len(expected)


def test_an_interruption_ends_the_search_and_spares_the_gallery(people, monkeypatch):
    def interrupt(done, total):
        raise KeyboardInterrupt

    scans = []
    monkeypatch.setattr("iriskit.parallel.threads.usable_cores", lambda: 2)
    monkeypatch.setattr(matching, "scan", lambda *arguments, **options: scans.append(arguments))
    with pytest.raises(KeyboardInterrupt):
        people.duplicates(interrupt)
    assert len(scans) <= 5 * duplicates._PROBES_IN_JOB  # one job, and those that were read ahead
    assert people.remove("3") == 1


def test_one_eye_under_many_names_gives_every_pair(empty, stranger):
    empty.add((str(number), stranger(0)) for number in range(20))
    assert pairs(empty.duplicates()) == list(itertools.combinations(map(str, range(20)), 2))


def test_past_the_limit_every_name_is_still_listed(empty, stranger, picture_of, monkeypatch):
    monkeypatch.setattr(duplicates, "MOST_PAIRS", 10)
    empty.add((str(number), stranger(0)) for number in range(30))
    empty.add([("ada", stranger(1)), ("eve", picture_of(stranger(1), 1e-20))])
    with pytest.warns(iriskit.AlreadyEnrolled, match="each name's best"):
        found = pairs(empty.duplicates())
    assert set(itertools.chain(*found)) == set(empty.names())
    assert len(found) <= 10 + len(empty)
