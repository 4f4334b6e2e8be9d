"""A side that was seen may be wrong, so it is kept and decides nothing."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import iriskit
from iriskit.io.image_writer import write_picture

STORED = Path(__file__).parents[2] / "stored"


def seen_left(template):
    return replace(template, side="left", is_side_seen=True)


def test_a_template_has_the_seen_side_unless_one_is_given(rendered, eye):
    eye = replace(eye, side="left")
    seen = iriskit.encode(rendered.image, eye)
    given = iriskit.encode(rendered.image, eye, side="right")
    assert seen.side == "left"
    assert seen.stated_side is None
    assert given.stated_side == "right"
    assert given.bits == seen.bits


def test_each_eye_of_a_frame_has_its_own_side(rendered, seeing, cli, tmp_path):
    write_picture(tmp_path / "two.png", np.hstack([rendered.image, rendered.image[:, ::-1]]))
    seeing(lambda eye, number: replace(eye, side=("right", "left")[number]))
    cli("enroll", tmp_path / "people.db", "ada", tmp_path / "two.png")
    with iriskit.Gallery(tmp_path / "people.db") as gallery:
        assert [template.side for template in gallery.templates_of("ada")] == ["right", "left"]


def test_every_store_keeps_that_a_side_was_only_seen(empty, stranger, tmp_path):
    template = seen_left(stranger(0))
    assert iriskit.Template.from_bytes(template.to_bytes()) == template
    empty.add([("ada", template)])
    empty.export(tmp_path / "all.jsonl")
    with iriskit.Gallery(tmp_path / "copy.db", encoder=empty.encoder) as copy:
        copy.import_from(tmp_path / "all.jsonl")
        assert copy.templates_of("ada") == [template]


def test_a_checksum_covers_that(empty, stranger, tmp_path):
    empty.add([("ada", seen_left(stranger(0)))])
    path = tmp_path / "all.jsonl"
    empty.export(path)
    path.write_text(path.read_text().replace('seen": true', 'seen": false'))
    with pytest.raises(iriskit.InvalidFile, match="has changed"):
        empty.import_from(path)
    with pytest.raises(iriskit.InvalidFile, match="damaged"):
        iriskit.Template.from_bytes(seen_left(stranger(0)).to_bytes().replace(b"true", b"false", 1))


def test_two_weak_eyes_add_up_though_both_look_left(empty, stranger, picture_of, names_found):
    empty.add(("ada", seen_left(stranger(seed))) for seed in (0, 1))
    probes = [seen_left(picture_of(stranger(seed), 1e-4)) for seed in (0, 1)]
    assert names_found(empty, probes[0]) == []
    assert names_found(empty, probes) == ["ada"]


def test_two_eyes_that_both_look_left_are_one_person(empty, stranger):
    empty.add([("ada", seen_left(stranger(0))), ("ada", stranger(1, "left"))])
    assert empty.mixed_names() == []


def test_a_given_side_replaces_that_of_a_saved_template(templates, cli, tmp_path):
    seen_left(templates[0][0]).save(tmp_path / "a.iris")
    cli("enroll", tmp_path / "people.db", "ada", tmp_path / "a.iris", "--side", "right")
    with iriskit.Gallery(tmp_path / "people.db") as gallery:
        assert gallery.templates_of("ada")[0].stated_side == "right"


def test_a_gallery_of_version_2_takes_a_seen_side_and_becomes_version_3(stranger, tmp_path):
    path = shutil.copy(STORED / "gallery-v2.db", tmp_path)
    with iriskit.Gallery(path) as gallery:
        gallery.add([("ada", seen_left(stranger(0)))])
        assert gallery.templates_of("eye 20")[0].stated_side == "left"
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA user_version").fetchone()[0] == 3
