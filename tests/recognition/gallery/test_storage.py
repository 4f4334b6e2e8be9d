import itertools
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import iriskit
from iriskit.recognition.encoder import DEFAULT_ENCODER, load_encoder
from iriskit.recognition.gallery import database
from iriskit.recognition.gallery.export import read_entries

SIZE = load_encoder(DEFAULT_ENCODER).shape.size  # of a template, in bytes
STORED = Path(__file__).parents[2] / "stored"


def flipped(content, place):
    return content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]


@pytest.fixture
def quick_disk(monkeypatch):
    monkeypatch.setattr(database, "_SETTINGS", [*database._SETTINGS, "synchronous = OFF"])


@pytest.mark.parametrize("longest", [12, 400])  # 400 make a name that overflows its page
def test_removal_leaves_no_trace_in_the_folder(longest, quick_disk, tmp_path):
    rng = np.random.default_rng(0)
    people = {n: f"<{n:04}>" * rng.integers(1, longest) for n in rng.permutation(1000).tolist()}
    gone = set(rng.permutation(1000)[:600].tolist())
    with iriskit.Gallery(tmp_path / "people.db") as gallery:
        marked = {n: (b"[%04d]" % n * SIZE)[:SIZE] for n in people}
        gallery.add(
            (people[n], iriskit.Template(DEFAULT_ENCODER, marked[n], "left")) for n in people
        )
        for n in people.keys() & gone:
            gallery.remove(people[n])
    content = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert set(map(int, re.findall(rb"<(\d{4})>", content))) == people.keys() - gone
    assert set(map(int, re.findall(rb"\[(\d{4})\]", content))) == people.keys() - gone


def test_a_changed_template_is_noticed(gallery, templates):
    piece = templates[0][0].bits[1000:1040]
    gallery.path.write_bytes(gallery.path.read_bytes().replace(piece, bytes([7]) * 40))
    with (
        iriskit.Gallery(gallery.path) as again,
        pytest.raises(iriskit.InvalidFile, match="changed"),
    ):
        again.identify(templates[0][1])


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


def test_a_stored_gallery_keeps_its_sides(tmp_path):
    with iriskit.Gallery(shutil.copy(STORED / "gallery-v2.db", tmp_path)) as gallery:
        gallery.export(tmp_path / "all.jsonl")
    entries = dict(read_entries(tmp_path / "all.jsonl"))
    assert entries["eye 20"].side == "left"
    assert entries["eye 21"].side is None


def test_a_changed_side_is_noticed_and_can_be_removed(tmp_path):
    path = tmp_path / "people.db"
    content = (STORED / "gallery-v2.db").read_bytes()
    path.write_bytes(flipped(content, content.index(b"left")))
    with iriskit.Gallery(path) as gallery:
        with pytest.raises(iriskit.InvalidFile, match="'eye 20' or a template of it has changed"):
            gallery.names()
        assert gallery.remove("eye 20") == 1
        assert gallery.names() == {"eye 21": 1}


def test_removal_erases_the_side(empty, stranger):
    empty.add([("ada", stranger(0, "right"))])
    empty.remove("ada")
    assert b"right" not in empty.path.read_bytes()
