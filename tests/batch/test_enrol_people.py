import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import iriskit
from iriskit.batch import enrol_people
from iriskit.io.image_writer import write_picture
from iriskit.recognition.eye_files import FileEncoder

PROGRESS = Path(".all.db.iriskit-progress")
READABLE = ["bertram.iris", "blank.png", "first.iris", "picture.png"]


@pytest.fixture(autouse=True)
def _people(templates, rendered, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    templates[0][0].save("people/adelaide/left/first.iris")
    templates[1][0].save("people/=bertram/bertram.iris")
    write_picture(Path("people/cyprian/picture.png"), rendered.image)
    write_picture(Path("people/cyprian/blank.png"), np.zeros((90, 90), np.uint8))


@pytest.fixture
def enrol(cli):
    return lambda *options: cli("enroll", "all.db", "--people", "people", *options)


@pytest.fixture
def encoded_by(enrol, monkeypatch):
    """Enrols, and gives the names of the files that were read for it."""

    def run(*options):
        names = []
        each = FileEncoder.each

        def noting(self, path):
            names.append(path.name)
            return each(self, path)

        with monkeypatch.context() as patch:
            patch.setattr(FileEncoder, "each", noting)
            enrol(*options)
        return sorted(names)

    return run


def test_each_folder_is_enrolled_under_its_name(enrol, templates):
    result = enrol()
    assert result.exit_code == 1
    assert result.stdout.startswith("3 enrolled, 0 already enrolled, 1 refused")
    assert result.stderr == f"No open eye was found in {Path('people/cyprian/blank.png')}.\n"
    with iriskit.Gallery("all.db") as gallery:
        assert gallery.names() == {"=bertram": 1, "adelaide": 1, "cyprian": 1}
        assert [match.name for match in gallery.identify(templates[0][1])] == ["adelaide"]


def test_an_image_of_nobody_is_refused_before_anything_is_enrolled(enrol):
    shutil.copy("people/cyprian/picture.png", "people/stray.png")
    result = enrol()
    assert result.exit_code == 2
    assert "stray.png is in no person's folder" in result.stderr
    assert not Path("all.db").exists()


def test_a_second_run_tells_the_same_of_each_file(enrol):
    first = enrol()
    again = enrol()
    assert again.exit_code == 1
    assert again.stdout.startswith("0 enrolled, 3 already enrolled, 1 refused")
    assert again.stderr == first.stderr


def test_a_second_run_encodes_nothing(encoded_by):
    assert encoded_by() == READABLE
    assert encoded_by() == []


def test_a_run_that_was_stopped_carries_on(enrol, encoded_by, monkeypatch):
    each = FileEncoder.each

    def stop_at_the_last(self, path):
        if path.name == "picture.png":
            raise KeyboardInterrupt
        return each(self, path)

    with monkeypatch.context() as patch:
        patch.setattr(enrol_people, "_FILES_IN_A_WRITE", 1)
        patch.setattr(FileEncoder, "each", stop_at_the_last)
        enrol()
    assert encoded_by() == ["picture.png"]


@pytest.mark.skipif(os.name != "posix", reason="needs a time of change that cannot be set")
def test_a_changed_file_is_encoded_anew_even_with_its_old_size_and_date(encoded_by, templates):
    encoded_by()
    path = Path("people/=bertram/bertram.iris")
    before = path.stat()
    path.write_bytes(templates[1][1].to_bytes()[: before.st_size].ljust(before.st_size))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert encoded_by() == ["bertram.iris"]


@pytest.mark.parametrize("options", ["--model fast", "--engine pushpull", "--eye 0"])
def test_other_options_encode_anew(options, encoded_by):
    encoded_by()
    assert encoded_by(*options.split()) == READABLE


def test_an_unreadable_file_is_tried_again(encoded_by):
    Path("people/cyprian/empty.png").touch()
    encoded_by()
    assert encoded_by() == ["empty.png"]


def test_someone_who_was_removed_is_enrolled_again(enrol, cli):
    enrol()
    cli("gallery", "remove", "all.db", "cyprian")
    cli("enroll", "all.db", "cyprian", "people/adelaide/left/first.iris")  # the name alone won't do
    assert enrol().stdout.startswith("1 enrolled, 2 already enrolled")


def test_nothing_is_remembered_for_a_gallery_that_is_made_anew(encoded_by):
    encoded_by()
    Path("all.db").unlink()
    assert encoded_by() == READABLE


def test_a_gallery_that_another_program_made_anew_is_filled(enrol):
    enrol()
    Path("all.db").unlink()
    iriskit.Gallery("all.db").close()
    assert enrol().stdout.startswith("3 enrolled, 0 already enrolled")


def test_the_progress_file_holds_nothing_personal(enrol, templates):
    enrol()
    content = PROGRESS.read_bytes()
    assert b"No open eye was found" in content  # so it is not merely compressed
    for word in ("adelaide", "bertram", "cyprian", "people", "blank"):
        assert word.encode() not in content
    assert templates[0][0].bits[200:264] not in content


def test_a_progress_file_of_a_newer_format_is_refused(enrol):
    enrol()
    with closing(sqlite3.connect(PROGRESS)) as database:
        database.execute("PRAGMA user_version = 2")
    assert "made by a newer iriskit" in enrol().stderr


def test_a_damaged_progress_file_is_named_with_the_way_out(enrol):
    enrol()
    PROGRESS.write_bytes(b"damaged" * 100)
    result = enrol()
    assert result.exit_code == 2
    assert f"{PROGRESS} cannot be used" in result.stderr
    assert "Delete it" in result.stderr


def test_one_eye_under_two_names_is_reported_by_each_run(enrol, templates):
    enrol()
    templates[0][1].save("people/dot/1.iris")
    for _ in range(2):
        assert "one eye is enrolled as 'dot' and as 'adelaide'" in enrol().stderr


def test_two_people_under_one_name_are_reported(enrol, templates):
    templates[2][0].save("people/adelaide/L/stranger.iris")
    assert "'adelaide' holds the eyes of more than one person" in enrol().stderr


def test_checks_that_were_skipped_are_made_by_the_next_run(enrol, templates):
    templates[0][1].save("people/dot/1.iris")
    assert "Warning" not in enrol("--skip-checks").stderr
    assert "one eye is enrolled as 'adelaide' and as 'dot'" in enrol().stderr


def test_names_that_were_found_clean_are_not_searched_again(enrol, templates, monkeypatch):
    enrol()
    templates[2][0].save("people/dot/1.iris")
    searched = []

    def duplicates(self, progress, *, names):
        searched.extend(names)
        return []

    monkeypatch.setattr(iriskit.Gallery, "duplicates", duplicates)
    enrol()
    assert searched == ["dot"]
