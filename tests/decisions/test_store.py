import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from iriskit.decisions.decision import Content, Decision, Span
from iriskit.decisions.store import Input, Stale, Store
from iriskit.errors import InvalidFile
from iriskit.geometry.shapes import Ellipse

STILL = Content("a.png", 1)
VIDEO = Content("b.mp4", 2)


@pytest.fixture
def store(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "stored/review-v1.db", tmp_path / "review.db")
    return Store(tmp_path)


def test_version_1_opens_whole(store):
    assert store.verdicts() == {STILL: {0: "corrected"}, VIDEO: {7: "rejected"}}
    assert store.spans(VIDEO) == [Span(1, 3, 5, "blink")]
    decision = store.decisions(STILL)[0]
    drawn, shut = decision.eyes
    assert drawn.limbus == Ellipse(40, 30, 20, 18, 0.5)
    assert drawn.side == "left"
    assert drawn.to_eye(decision.shape).masks.pupil[30, 40]
    assert shut.is_shut


def test_version_1_can_be_undone(store):
    store.undo(STILL, 0, store.latest(STILL, 0).id)
    assert store.decisions(STILL)[0].verdict == "accepted"


def test_a_save_that_missed_another_is_refused(tmp_path):
    source = Input(STILL, tmp_path / "a.png", is_video=False)
    Store(tmp_path).save(source, 0, Decision((4, 4), ()), based_on=0)
    with pytest.raises(Stale):
        Store(tmp_path).save(source, 0, None, based_on=0)


def test_reading_makes_no_file(tmp_path):
    assert Store(tmp_path).inputs() == []
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("PRAGMA user_version = 2", "newer iriskit"),
        ("PRAGMA user_version = 0", "another program's"),
        ("UPDATE revisions SET eyes = '[{}]'", "is damaged"),
    ],
)
def test_a_file_that_cannot_be_read_gets_a_message(store, change, message):
    with closing(sqlite3.connect(store.path)) as database, database:
        database.execute(change)
    with pytest.raises(InvalidFile, match=message):
        store.decisions(STILL)
