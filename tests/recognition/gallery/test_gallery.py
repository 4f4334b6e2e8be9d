import itertools
import os
import re
import shutil
import signal
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

import iriskit
from iriskit.recognition import matching
from iriskit.recognition.encoder import DEFAULT_ENCODER, load_encoder
from iriskit.recognition.gallery import database, storage
from iriskit.recognition.gallery.export import read_entries
from iriskit.recognition.gallery.names import MAX_NAME

SIZE = load_encoder(DEFAULT_ENCODER).shape.size  # of a template, in bytes
STORED = Path(__file__).parents[2] / "stored"
WRITER = """
import itertools, random, sys, iriskit
with iriskit.Gallery(sys.argv[1]) as gallery:
    for n in itertools.count():
        name = f"{sys.argv[2]}{n}"
        gallery.enroll(name, iriskit.Template(gallery.encoder, random.randbytes(3072)))
        print(name, flush=True)
"""
FORKER = """
import os, random, signal, sys, threading, iriskit
gallery = iriskit.Gallery(sys.argv[1])
def new(name):
    return name, iriskit.Template(gallery.encoder, random.randbytes(3072))
def write():
    for _ in range(20):
        gallery.add([new("thread") for _ in range(25)])
def forking():
    for _ in range(5):
        if not os.fork():
            signal.alarm(10)  # ends a child that hangs
            gallery.add([new("inherited")])
            iriskit.Gallery(sys.argv[1]).add([new("own")])
            os._exit(0)
        assert os.wait()[1] == 0
        yield new("parent")
thread = threading.Thread(target=write)
thread.start()
gallery.add(forking())
thread.join()
"""


def stranger(seed):
    return iriskit.Template(DEFAULT_ENCODER, np.random.default_rng(seed).bytes(SIZE))


def names(matches):
    return [match.name for match in matches]


def flipped(content, place):
    return content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]


@pytest.fixture
def version_1(tmp_path):
    return Path(shutil.copy(STORED / "gallery-v1.db", tmp_path))


@pytest.fixture
def quick_disk(monkeypatch):
    monkeypatch.setattr(database, "_SETTINGS", [*database._SETTINGS, "synchronous = OFF"])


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


@pytest.mark.parametrize("longest", [12, 400])  # 400 make a name that overflows its page
def test_removal_leaves_no_trace_in_the_folder(longest, quick_disk, tmp_path):
    rng = np.random.default_rng(0)
    people = {n: f"<{n:04}>" * rng.integers(1, longest) for n in rng.permutation(1000).tolist()}
    gone = set(rng.permutation(1000)[:600].tolist())
    with iriskit.Gallery(tmp_path / "people.db") as gallery:
        marked = {n: (b"[%04d]" % n * SIZE)[:SIZE] for n in people}
        gallery.add((people[n], iriskit.Template(DEFAULT_ENCODER, marked[n])) for n in people)
        for n in people.keys() & gone:
            gallery.remove(people[n])
    content = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert set(map(int, re.findall(rb"<(\d{4})>", content))) == people.keys() - gone
    assert set(map(int, re.findall(rb"\[(\d{4})\]", content))) == people.keys() - gone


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
    with pytest.raises(iriskit.IriskitError, match="gabor-1, not of learnt-1"):
        iriskit.Gallery(tmp_path / "free.db", encoder="learnt-1")


def test_a_changed_template_is_noticed(gallery, templates):
    piece = templates[0][0].bits[1000:1040]
    gallery.path.write_bytes(gallery.path.read_bytes().replace(piece, bytes([7]) * 40))
    with (
        iriskit.Gallery(gallery.path) as again,
        pytest.raises(iriskit.InvalidFile, match="changed"),
    ):
        again.identify(templates[0][1])


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_gallery_and_export_still_identify(version, tmp_path):
    with iriskit.Gallery(shutil.copy(STORED / f"gallery-v{version}.db", tmp_path)) as gallery:
        probe = iriskit.encode(STORED / "run-v1/seen.png", encoder=gallery.encoder)
        assert names(gallery.identify(probe)) == ["eye 20"]
        assert gallery.import_from(STORED / f"gallery-v{version}.jsonl") == 0
        assert gallery.names() == {"eye 20": 1, "eye 21": 1}
        assert names(gallery.identify(probe)) == ["eye 20"]


def test_version_1_is_read_without_a_write(version_1, tmp_path):
    version_1.chmod(0o400)
    with iriskit.Gallery(version_1) as gallery:
        name, template = next(read_entries(STORED / "gallery-v1.jsonl"))
        assert gallery.verify(name, template).is_match
        assert names(gallery.identify(template)) == [name]
        assert gallery.export(tmp_path / "all.jsonl") == len(gallery) == 2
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


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("method", ["names", "verify", "identify", "export", "add"])
def test_a_flipped_bit_in_a_name_is_an_error(method, version, tmp_path):
    path = tmp_path / "people.db"
    name, template = next(read_entries(STORED / "gallery-v1.jsonl"))
    content = (STORED / f"gallery-v{version}.db").read_bytes()
    in_row = content.index(template.bits)
    path.write_bytes(flipped(content, content.rindex(name.encode(), 0, in_row)))
    arguments = {
        "names": [],
        "verify": [name, template],
        "identify": [template],
        "export": [tmp_path / "all.jsonl"],
        "add": [[(name, template)]],
    }
    with iriskit.Gallery(path) as gallery:
        with pytest.raises(iriskit.InvalidFile, match=r"damaged.* name .*has changed"):
            getattr(gallery, method)(*arguments[method])
        assert gallery.remove(name) == 1
        assert gallery.names() == {"eye 21": 1}


@pytest.mark.parametrize("version", [1, 2])
def test_no_flipped_bit_in_an_index_hides_a_person(version, tmp_path):
    path = tmp_path / "people.db"
    name, template = next(read_entries(STORED / "gallery-v1.jsonl"))
    content = (STORED / f"gallery-v{version}.db").read_bytes()
    index_leaf = 10  # the first byte of such a page
    pages = [at for at in range(0, len(content), database.PAGE) if content[at] == index_leaf]
    refused = 0
    for page, offset in itertools.product(pages, [*range(12), *range(-24, 0)]):
        path.write_bytes(flipped(content, page + offset % database.PAGE))
        try:
            with iriskit.Gallery(path) as gallery:
                assert gallery.verify(name, template).is_match
        except iriskit.InvalidFile:
            refused += 1
    assert refused > 0


def test_a_changed_name_in_an_export_is_noticed(gallery, tmp_path):
    gallery.export(path := tmp_path / "all.jsonl")
    path.write_text(path.read_text().replace('"ada"', '"adc"'))
    with pytest.raises(iriskit.InvalidFile, match="line 2: its name or template has changed"):
        gallery.import_from(path)


def test_an_endless_line_is_refused(gallery, tmp_path):
    (tmp_path / "all.jsonl").write_text(" " * 1_000_001)
    with pytest.raises(iriskit.InvalidFile, match="limit of 1,000,000"):
        gallery.import_from(tmp_path / "all.jsonl")


def test_the_longest_name_can_be_exported_and_imported(gallery, tmp_path):
    name = "\N{EYE}" * MAX_NAME
    gallery.enroll(name, stranger(0))
    with pytest.raises(iriskit.IriskitError, match="limit of 10,000"):
        gallery.add([(name + "x", stranger(0))])
    gallery.export(tmp_path / "all.jsonl")
    gallery.remove(name)
    assert gallery.import_from(tmp_path / "all.jsonl") == 1


def test_a_longer_name_in_an_export_still_imports(gallery, tmp_path):
    name = "x" * 20 * MAX_NAME
    path = tmp_path / "all.jsonl"
    path.write_text((STORED / "gallery-v1.jsonl").read_text().replace("eye 20", name))
    gallery.import_from(path)
    assert gallery.remove(name) == 1


def test_a_full_disk_is_named(gallery, monkeypatch):
    monkeypatch.setattr(database, "_SETTINGS", ["max_page_count = 1"])  # gives SQLITE_FULL too
    with iriskit.Gallery(gallery.path) as full:
        with pytest.raises(OSError, match=re.escape(f"holds {gallery.path.parent} is full")):
            full.add([("cy", stranger(0))])
        assert len(full) == 2


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
def test_a_process_forked_during_a_write_can_use_the_gallery(tmp_path):
    subprocess.run([sys.executable, "-c", FORKER, tmp_path / "people.db"], check=True, timeout=50)
    with iriskit.Gallery(tmp_path / "people.db") as gallery:
        assert gallery.names() == {"thread": 500, "inherited": 5, "own": 5, "parent": 5}
