"""Sequences, timestamps, many videos, and what may be added to a finished run."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import iriskit
from iriskit.batch import pools, video_run, video_stretches
from iriskit.batch.sources import read_sources
from iriskit.eye import ShutEye
from iriskit.io.video import read_frames
from iriskit.synthetic.render import render_eye

SEGMENT = "segment", "in", "--model", "fast", "--out"


@pytest.fixture(scope="module")
def image():
    return render_eye(3, size=(160, 120)).image


@pytest.fixture
def sequences(image, tmp_path, monkeypatch):
    """Two folders in `in`, in whose three frames the eye moves right by 4 pixels."""
    monkeypatch.chdir(tmp_path)
    for folder in ("in/left", "in/right"):
        Path(folder).mkdir(parents=True)
        for place, number in enumerate((1, 2, 10)):
            Image.fromarray(np.roll(image, 4 * place, axis=1)).save(f"{folder}/frame{number}.png")


def test_each_folder_is_one_video_in_natural_order(sequences):
    rows = list(iriskit.segment_files("in", sequence=True, frame_rate=50))
    assert [Path(row["file"]).name for row in rows] == ["left"] * 3 + ["right"] * 3
    assert [row["time_s"] for row in rows[:3]] == [0, 0.02, 0.04]
    assert np.diff([row["pupil_x"] for row in rows[:3]]) == pytest.approx([4, 4], abs=0.5)


def test_a_damaged_frame_keeps_its_place_and_is_named(sequences, cli, table):
    Path("in/left/frame2.png").write_bytes(b"")
    assert "frame2.png" in cli(*SEGMENT, "out", "--sequence").stderr
    statuses = [row["status"] for row in table("out/results.csv")]
    assert statuses[:4] == ["ok", "unreadable", "ok", "unreadable"]


def test_single_images_are_no_sequence(sequences, cli):
    result = cli("segment", "in/left/frame1.png", "--sequence", "--out", "out")
    assert "name its folder" in result.stderr


def test_only_a_changed_sequence_is_segmented_again(sequences, cli):
    command = *SEGMENT, "in/out", "--sequence", "--overlays"  # whose outputs are no inputs
    cli(*command)
    os.utime("in/right/frame1.png", (1000, 1000))
    shutil.copy("in/left/frame1.png", "in/left/frame2.png")
    assert "1 of 2 files have changed" in cli(*command).stderr


def test_timestamps_beside_each_video_time_its_rows_and_its_overlay(sequences, cli, table):
    np.save("in/left_times.npy", [5, 5.1, 5.3])
    np.save("in/right_times.npy", [6, 6.2, 6.3])
    cli(*SEGMENT, "out", "--sequence", "--overlays", "--timestamps", "{stem}_times.npy")
    assert [float(row["time_s"]) for row in table("out/results.csv")] == [5, 5.1, 5.3, 6, 6.2, 6.3]
    drawn = read_frames(Path("out/overlays/left.mp4"))
    assert [frame.time for frame in drawn] == pytest.approx([0, 0.1, 0.3])


def test_timestamps_can_be_added_but_not_forgotten(sequences, cli, table):
    Path("times.txt").write_text("0.1\n0.2\n0.4\n")
    cli(*SEGMENT, "out", "--sequence")
    added = cli(*SEGMENT, "out", "--sequence", "--timestamps", "times.txt")
    assert "2 of 2 files were done before" in added.stderr
    assert "timestamps was on" in cli(*SEGMENT, "out", "--sequence").stderr
    assert table("out/results.csv")[-1]["time_s"] == "0.4"


def test_a_wrong_count_of_timestamps_is_refused_at_once(image, film, cli, tmp_path):
    video = film(tmp_path / "a.mp4", [image] * 3)
    (tmp_path / "times.txt").write_text("0.1\n0.2\n")
    result = cli(
        "segment", video, "--out", tmp_path / "out", "--timestamps", tmp_path / "times.txt"
    )
    assert f"has 2 times, but {video} has 3 frames" in result.stderr
    assert not any((tmp_path / "out").iterdir())
    with pytest.raises(iriskit.InvalidFile, match=r"has 4 times.*has 3 frames"):
        next(iriskit.track(video, timestamps=[0, 1, 2, 3]))


def test_timestamps_without_a_video_are_refused(sequences, cli):
    assert "add --sequence" in cli(*SEGMENT, "out", "--timestamps", "times.txt").stderr


def test_a_worker_to_each_video_gives_the_same_files(
    sequences, image, film, cli, contents, monkeypatch
):
    for name in ("a", "b"):
        film(f"in/{name}.mp4", [np.roll(image, number // 6, axis=1) for number in range(52)])
    Path("in/c.mp4").touch()
    cli(*SEGMENT, "one", "--sequence", "--workers", 1)
    monkeypatch.setattr(pools, "_MANY_VIDEO_BYTES", 1)
    monkeypatch.setattr(pools, "map_in_processes", pools.map_in_threads)
    monkeypatch.setattr(video_stretches, "_SHORTEST", 10)
    monkeypatch.setattr(video_run, "map_chunks", None)
    cli(*SEGMENT, "many", "--sequence", "--workers", 2)
    assert contents("many") == contents("one")


def test_overlays_are_added_to_a_finished_run(sequences, image, film, cli, contents):
    film("in/a.mp4", [image] * 2)
    cli(*SEGMENT, "out")
    cli(*SEGMENT, "whole", "--overlays")
    edited = {"masks/left/frame1.png.png": b"a day's work"}
    Path("out/masks/left/frame1.png.png").write_bytes(b"a day's work")
    assert cli(*SEGMENT, "out", "--overlays").exit_code == 0
    assert contents("out") == contents("whole") | edited
    assert "7 of 7 files were done before" in cli(*SEGMENT, "out").stderr
    assert Path("out/overlays/a.mp4.mp4").exists()


def test_no_run_touches_the_decisions_of_a_review(sequences, cli):
    Path("out").mkdir()
    files = [Path(f"out/review.db{suffix}") for suffix in ("", "-wal", "-shm", "-journal")]
    for file in files:
        file.write_text("decisions")
    for options in ((), ("--overlays",), ("--sequence", "--overwrite")):
        assert cli(*SEGMENT, "out", *options).exit_code == 0
    assert [file.read_text() for file in files] == ["decisions"] * 4


def test_sources_are_found_after_a_move_and_tell_of_a_change(
    sequences, cli, table, tmp_path, monkeypatch
):
    Path("in/left").rename("=left")  # which the table spells in another way
    cli("segment", "=left", "--sequence", "--model", "fast", "--out", "out")
    for name in ("=left", "out"):
        shutil.move(name, "in")
    monkeypatch.chdir("in/right")
    source = read_sources(Path("../out"))[table("../out/results.csv")[0]["file"]]
    assert source.path == tmp_path.resolve() / "in/=left"
    assert source.frames == 3
    os.utime(source.path / "frame1.png", (1000, 1000))
    assert not source.has_changed()
    (source.path / "frame2.png").unlink()
    assert source.has_changed()


def test_a_shut_eye_in_a_still_is_called_closed(sequences, monkeypatch):
    shut = ShutEye(iriskit.Ellipse(80, 60, 20, 20), 0.9)
    monkeypatch.setattr(iriskit.Segmenter, "sightings_in", lambda *_: [shut])
    (row,) = iriskit.segment_files("in/left/frame1.png")
    assert row["status"] == "no_eye"
    assert row["state"] == "closed"
    assert "the eye is shut" in row["message"]


def test_a_records_rows_say_which_image_they_are_of(image, tmp_path):
    iriskit.write_records(tmp_path / "a.iso", [np.zeros_like(image), image])
    rows = list(iriskit.segment_files(tmp_path / "a.iso"))
    assert {row["record_image"]: row["status"] for row in rows} == {0: "no_eye", 1: "ok"}
