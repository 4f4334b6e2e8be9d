"""A progress file that release 0.3.0 wrote."""

import json
import os
import shutil
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image

from iriskit.batch import segmenter_spec
from iriskit.batch.progress.rows import pack_rows, unpack_rows
from iriskit.batch.sources import read_sources

EDIT = b"a day's work"
VERSION_1 = "segment", "in", "--out", "out", "--engine", "pushpull", "--overlays"
OLD_MASK = Path("out/masks/a.jpg.png")
PROGRESS = Path("out/.iriskit-progress")


@pytest.fixture
def version_1(tmp_path, monkeypatch):
    """A folder that release 0.3.0 wrote, as if it had done so here."""
    shutil.copytree(Path(__file__).parents[2] / "stored/progress-v1", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(segmenter_spec, "VERSION", "0.3.0")
    os.utime("in/a.jpg", ns=(0, 0))
    with closing(sqlite3.connect(PROGRESS)) as database, database:
        database.execute("UPDATE files SET place = ?", [os.fsencode(Path("in/a.jpg").resolve())])


def test_version_1_opens_with_its_rows(version_1, cli, table):
    os.utime("in/a.jpg", (1000, 1000))
    assert "1 of 1 files were done before" in cli(*VERSION_1).stderr
    assert table("out/results.csv")[0]["mask"] == "masks/a.jpg.png"
    with closing(sqlite3.connect(PROGRESS)) as database:
        assert database.execute("PRAGMA user_version").fetchone()[0] == 3


def test_version_1_keeps_an_edited_mask(version_1, cli):
    OLD_MASK.write_bytes(EDIT)
    Path("out/overlays/a.jpg.jpg").unlink()
    assert cli(*VERSION_1).exit_code == 0
    Image.new("L", (64, 48)).save("in/a.jpg")
    assert f"{OLD_MASK} was edited" in cli(*VERSION_1).stderr
    assert OLD_MASK.read_bytes() == EDIT


def test_version_1_cannot_vouch_for_the_outputs_of_a_changed_input(version_1, cli, contents):
    before = contents("out")
    Image.new("L", (64, 48)).save("in/a.jpg")
    assert "may have been edited" in cli(*VERSION_1).stderr
    assert contents("out") == before


def test_a_status_that_we_never_write_is_damage(version_1, cli):
    with closing(sqlite3.connect(PROGRESS)) as database, database:
        database.execute("UPDATE files SET status = 'oj'")
    assert "is damaged" in cli(*VERSION_1).stderr


def test_another_release_leaves_version_1_as_it_was(version_1, cli, monkeypatch):
    monkeypatch.setattr(segmenter_spec, "VERSION", "9.0.0")
    before = PROGRESS.read_bytes()
    assert "release was iriskit 0.3.0" in cli(*VERSION_1).stderr
    assert PROGRESS.read_bytes() == before


def test_rows_of_version_1_keep_their_values_and_gain_a_state(version_1):
    with closing(sqlite3.connect(PROGRESS)) as database:
        (packed,) = database.execute("SELECT rows FROM parts").fetchone()
    (stored,) = json.loads(zlib.decompress(packed))
    (again,) = json.loads(zlib.decompress(pack_rows(unpack_rows(packed, stored["file"]))))
    assert again.items() >= stored.items()
    assert again["state"] == "open"


def test_the_sources_of_version_1_are_found_without_a_change_to_it(version_1):
    before = PROGRESS.read_bytes()
    assert read_sources(Path("out"))["in/a.jpg"].path == Path("in/a.jpg").resolve()
    assert PROGRESS.read_bytes() == before
