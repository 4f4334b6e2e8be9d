import shutil
import signal
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import iriskit
from iriskit.recognition import matching
from iriskit.recognition.encoder import DEFAULT_ENCODER
from iriskit.recognition.template import SIZE

STORED = Path(__file__).parent / "stored"
WRITER = """
import itertools, random, sys, iriskit
with iriskit.Gallery(sys.argv[1]) as gallery:
    for n in itertools.count():
        name = f"{sys.argv[2]}{n}"
        gallery.enroll(name, iriskit.Template(gallery.encoder, random.randbytes(3072)))
        print(name, flush=True)
"""


def stranger(seed):
    return iriskit.Template(DEFAULT_ENCODER, np.random.default_rng(seed).bytes(SIZE))


def names(matches):
    return [match.name for match in matches]


@pytest.fixture
def gallery(templates, tmp_path):
    with iriskit.Gallery(tmp_path / "people.db") as gallery:
        gallery.enroll("ada", templates[0][0])
        gallery.enroll("bo", templates[1][0])
        yield gallery


def test_the_enrolled_are_named_and_strangers_are_not(gallery, templates):
    assert [names(gallery.identify(probe)) for _, probe in templates] == [["ada"], ["bo"], []]
    assert [bool(gallery.verify(name, templates[0][1])) for name in ("ada", "bo")] == [True, False]
    with pytest.raises(iriskit.UnknownName):
        gallery.verify("cy", templates[0][1])
    assert stat.S_IMODE(gallery.path.stat().st_mode) == 0o600


def test_a_person_with_several_templates_is_named_once(gallery, templates):
    gallery.enroll("ada", templates[0][1])
    gallery.enroll("ada", templates[0][1])
    assert gallery.names() == {"ada": 2, "bo": 1}
    (match,) = gallery.identify(templates[0][1])
    assert match.distance < 0.05


def test_an_eye_under_a_second_name_warns(gallery, templates):
    with pytest.warns(iriskit.AlreadyEnrolled, match="'ada'"):
        gallery.enroll("eve", templates[0][1])
    assert names(gallery.identify(templates[0][1])) == ["eve", "ada"]


def test_the_threshold_tightens_as_another_user_fills_the_gallery(gallery, templates, monkeypatch):
    monkeypatch.setattr(matching, "BLOCK", 16)
    (before,) = gallery.identify(templates[0][1])
    with iriskit.Gallery(gallery.path) as other:
        other.add((str(n), stranger(n)) for n in range(50))
        assert gallery.identify(templates[0][1])[0].threshold < before.threshold
        assert names(gallery.identify(stranger(40))) == ["40"]
        other.remove("40")
    assert [names(gallery.identify(stranger(n))) for n in (40, 41)] == [[], ["41"]]


@pytest.mark.parametrize(
    "name", ["x'); DROP TABLE templates;--", "007", "a\0b", "\udcff", "李 é\n"]
)
def test_a_name_is_any_text_also_in_an_export(name, gallery, templates, tmp_path):
    gallery.enroll(name, templates[2][0])
    assert gallery.export(tmp_path / "all.jsonl") == 3
    with iriskit.Gallery(tmp_path / "copy.db") as copy:
        assert [copy.import_from(tmp_path / "all.jsonl") for _ in range(2)] == [3, 0]
        assert names(copy.identify(templates[2][1])) == [name]
    assert stat.S_IMODE((tmp_path / "all.jsonl").stat().st_mode) == 0o600


@pytest.mark.parametrize(("lines", "cause"), [(slice(2), "cut short"), (slice(2, 4), "counts 2")])
def test_an_export_that_lacks_lines_imports_nothing(lines, cause, gallery, tmp_path):
    gallery.export(path := tmp_path / "all.jsonl")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[lines]))
    with iriskit.Gallery(tmp_path / "copy.db") as copy:
        with pytest.raises(iriskit.InvalidFile, match=cause):
            copy.import_from(path)
        assert len(copy) == 0


def test_removal_leaves_no_trace_in_the_folder(gallery, tmp_path):
    gallery.add((f"person-{n:03}-{'x' * 40}", stranger(n)) for n in range(300))
    gone = range(0, 300, 7)
    for n in gone:
        gallery.remove(f"person-{n:03}-{'x' * 40}")
    content = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert stranger(1).bits[:16] in content
    assert not any(stranger(n).bits[:16] in content or b"person-%03d" % n in content for n in gone)


def test_two_processes_killed_while_enrolling_lose_nothing_acknowledged(tmp_path):
    command = [sys.executable, "-c", WRITER, tmp_path / "people.db"]
    with (
        subprocess.Popen([*command, "a"], stdout=subprocess.PIPE, text=True) as a,
        subprocess.Popen([*command, "b"], stdout=subprocess.PIPE, text=True) as b,
    ):
        acknowledged = []
        for writer in (a, b):
            acknowledged += [writer.stdout.readline().strip() for _ in range(15)]
            writer.kill()
            acknowledged += writer.stdout.read().split()
    assert a.returncode == b.returncode == -signal.SIGKILL
    with iriskit.Gallery(tmp_path / "people.db") as gallery:
        assert gallery.names().keys() >= set(acknowledged)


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


def test_a_gallery_keeps_its_encoder(templates, tmp_path):
    iriskit.Gallery(tmp_path / "free.db", encoder="gabor-1").close()
    with iriskit.Gallery(tmp_path / "free.db") as gallery:
        assert gallery.encoder == "gabor-1"
        with pytest.raises(iriskit.IriskitError, match=r"encoder=gallery\.encoder"):
            gallery.enroll("ada", templates[0][0])


def test_a_changed_template_is_noticed(gallery, templates):
    piece = templates[0][0].bits[1000:1040]
    gallery.path.write_bytes(gallery.path.read_bytes().replace(piece, bytes([7]) * 40))
    with (
        iriskit.Gallery(gallery.path) as again,
        pytest.raises(iriskit.InvalidFile, match="changed"),
    ):
        again.identify(templates[0][1])


def test_a_gallery_and_an_export_of_version_1_still_identify(tmp_path):
    with iriskit.Gallery(shutil.copy(STORED / "gallery-v1.db", tmp_path)) as gallery:
        probe = iriskit.encode(STORED / "run-v1/seen.png", encoder=gallery.encoder)
        assert names(gallery.identify(probe)) == ["eye 20"]
        assert gallery.import_from(STORED / "gallery-v1.jsonl") == 0
        assert gallery.names() == {"eye 20": 1, "eye 21": 1}
