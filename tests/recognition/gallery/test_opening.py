import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import iriskit

STORED = Path(__file__).parents[2] / "stored"


def test_other_files_are_refused_and_left_as_they_are(tmp_path):
    (tmp_path / "notes.txt").write_text("a day's work")
    (tmp_path / "short.txt").write_text("x")
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE mine (x)")
    for path in list(tmp_path.iterdir()):
        before = path.read_bytes()
        with pytest.raises(iriskit.InvalidFile, match="gallery"):
            iriskit.Gallery(path)
        assert path.read_bytes() == before


def test_neither_reading_nor_a_template_writes_over_a_file(gallery, templates, tmp_path):
    (tmp_path / "emptied.db").touch()
    with pytest.raises(iriskit.InvalidFile, match="empty"):
        iriskit.Gallery(tmp_path / "emptied.db", create=False)
    with pytest.raises(iriskit.InvalidFile, match="no template"):
        templates[0][0].save(gallery.path)


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_gallery_and_export_still_identify(version, tmp_path, names_found):
    with iriskit.Gallery(shutil.copy(STORED / f"gallery-v{version}.db", tmp_path)) as gallery:
        probe = iriskit.encode(STORED / "run-v1/seen.png", encoder=gallery.encoder)
        assert names_found(gallery, probe) == ["eye 20"]
        assert gallery.import_from(STORED / f"gallery-v{version}.jsonl") == 0
        assert gallery.names() == {"eye 20": 1, "eye 21": 1}
        assert names_found(gallery, probe) == ["eye 20"]
