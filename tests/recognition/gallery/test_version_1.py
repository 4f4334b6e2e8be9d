import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from unittest.mock import Mock

import pytest

import iriskit
from iriskit.recognition.gallery import database, storage
from iriskit.recognition.gallery.export import read_entries

STORED = Path(__file__).parents[2] / "stored"


@pytest.fixture
def version_1(tmp_path):
    return Path(shutil.copy(STORED / "gallery-v1.db", tmp_path))


def test_version_1_is_read_without_a_write(version_1, tmp_path, names_found):
    version_1.chmod(0o400)
    with iriskit.Gallery(version_1) as gallery:
        name, template = next(read_entries(STORED / "gallery-v1.jsonl"))
        assert gallery.verify(name, template).is_match
        assert names_found(gallery, template) == [name]
        assert gallery.export(tmp_path / "all.jsonl") == 2
        assert len(gallery) == 2
    assert version_1.read_bytes() == (STORED / "gallery-v1.db").read_bytes()


def test_migration_erases_what_an_earlier_removal_left(version_1):
    content = bytearray(version_1.read_bytes())
    in_index = content.index(b"eye 21", 3 * database.PAGE)
    content[in_index - 100 : in_index - 94] = b"eye 19"  # in the page's unused middle
    version_1.write_bytes(content)
    with iriskit.Gallery(version_1) as gallery, pytest.raises(iriskit.UnknownName):
        gallery.remove("eye 19")
    assert b"eye 19" not in version_1.read_bytes()


def test_migration_erases_what_a_killed_write_left_in_free_pages(version_1):
    with closing(sqlite3.connect(version_1, isolation_level=None)) as old:
        old.execute("PRAGMA secure_delete = OFF")
        old.execute("CREATE TABLE killed AS SELECT ?", ["eye 20" * 20_000])
        old.execute("DROP TABLE killed")
    with iriskit.Gallery(version_1) as gallery:
        gallery.remove("eye 20")
    assert b"eye 20" not in version_1.read_bytes()


def test_a_migration_that_fails_changes_nothing(version_1, monkeypatch):
    monkeypatch.setattr(storage, "_padding", Mock(side_effect=[b"", KeyboardInterrupt]))
    with iriskit.Gallery(version_1) as gallery, pytest.raises(KeyboardInterrupt):
        gallery.add([])
    assert version_1.read_bytes() == (STORED / "gallery-v1.db").read_bytes()


def test_migration_keeps_every_template_and_then_takes_sides(version_1, tmp_path, stranger):
    newcomer = ("cy", stranger(0, "right"))
    with iriskit.Gallery(version_1) as gallery:
        gallery.add([newcomer])
        gallery.export(tmp_path / "all.jsonl")
    old_entries = list(read_entries(STORED / "gallery-v1.jsonl"))
    assert list(read_entries(tmp_path / "all.jsonl")) == [*old_entries, newcomer]
