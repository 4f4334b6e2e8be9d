import csv
import gzip
import json

import numpy as np
import pytest

from iriskit import InvalidFile, analyze

FLASH = [{"onset": 1, "trial_type": "flash"}]


@pytest.fixture
def rows(recording, reflex):
    return recording(reflex())


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_command_records_its_parameters_and_leaves_the_results(cli, rows, saved, tmp_path):
    results = saved(rows)
    before = results.read_bytes()
    out = tmp_path / "out"
    assert (
        cli("analyze", results, "--out", out, "--plots", "none", "--margin-s", 0.2).exit_code == 0
    )
    record = json.loads((out / "parameters.json").read_text())
    assert record["version"] == 1
    assert record["parameters"]["margin_s"] == 0.2
    header = ",".join(table(out / "trace.csv")[0])
    assert header == "file,eye,time_s,pupil_diameter_mm,is_filled"
    assert results.read_bytes() == before


def test_a_recording_without_an_eye_is_a_failure(cli, rows, recording, saved, tmp_path):
    results = saved(rows + recording([np.nan] * 9, file="wall.mp4", eye=None))
    result = cli("analyze", results, "--out", tmp_path / "out", "--plots", "none")
    assert result.exit_code == 1
    assert "wall.mp4: left out" in result.output


def test_times_keep_their_microseconds(recording, reflex, tmp_path):
    analyze(recording(reflex(), start=1_700_000_000.125), tmp_path, events=FLASH, plots=None)
    assert table(tmp_path / "responses.csv")[0]["onset_s"] == "1700000001.125"


def test_overwriting_leaves_nothing_stale_and_keeps_the_users_files(rows, tmp_path):
    analyze(rows, tmp_path, events=FLASH, bids=True, plots=None)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InvalidFile, match="--overwrite"):
        analyze(rows, tmp_path, plots=None)
    analyze(rows, tmp_path, plots=None, overwrite=True)
    names = {path.stem for path in tmp_path.iterdir()}
    assert names == {"blinks", "notes", "parameters", "saccades", "summary", "trace"}


@pytest.mark.parametrize("name", ["trace.csv", "parameters.json"])
@pytest.mark.parametrize("has_run", [False, True])
def test_a_users_file_or_edit_is_never_overwritten(rows, tmp_path, name, has_run):
    if has_run:
        analyze(rows, tmp_path, plots=None)
    (tmp_path / name).write_text("mine")
    before = set(tmp_path.iterdir())
    with pytest.raises(InvalidFile, match=name):
        analyze(rows, tmp_path, plots=None, overwrite=True)
    assert (tmp_path / name).read_text() == "mine"
    assert set(tmp_path.iterdir()) == before


def test_every_plot_is_drawn_and_text_stays_text(recording, reflex, tmp_path):
    frames = np.arange(360)
    columns = {
        "file": "../=a$b.mp4",
        "blink": frames // 10 == 30,
        "gaze_x_degrees": 5.0 * (frames > 40),
        "gaze_y_degrees": 0.0,
    }
    rows = recording(reflex(), **columns) + recording(reflex(), eye=1, **columns)
    events = [{"onset": 1, "trial_type": "=$\\bad^$ 光"}, {"onset": 3, "trial_type": "_dim"}]
    analyze(rows, tmp_path, events=events, plots="svg")
    kinds = {path.stem.removeprefix("_a_b-") for path in tmp_path.glob("plots/*.svg")}
    assert kinds == {"trace", "lost", "blinks", "saccades", "conditions", "responses", "difference"}
    assert ">filled<" in (tmp_path / "plots/_a_b-difference.svg").read_text(encoding="utf-8")
    plot = (tmp_path / "plots/_a_b-conditions.svg").read_text(encoding="utf-8")
    assert "=$\\bad^$ 光 (n = 1, 1)<" in plot
    assert ">_dim" in plot
    assert table(tmp_path / "responses.csv")[0]["trial_type"] == "'=$\\bad^$ 光"


def test_plots_count_from_the_first_frame_and_shade_a_closure(recording, reflex, tmp_path):
    state = np.where(np.arange(360) < 100, "closed", "open")
    analyze(recording(reflex(), start=235122.4, state=state), tmp_path, plots="svg")
    plot = (tmp_path / "plots/eye-trace.svg").read_text(encoding="utf-8")
    assert ">0</text>" in plot
    assert ">closed</text>" in plot


def test_bids_holds_the_raw_samples_and_counts_events_from_the_first(recording, reflex, tmp_path):
    sizes = reflex()
    sizes[100] = 9
    rows = recording(sizes, start=50, file="raw/sub-ann_task-plr_run-2.mp4", side="left")
    analyze(rows, tmp_path, events=[{"onset": 51}], bids=True, plots=None)
    stem = f"{tmp_path}/bids/sub-ann/beh/sub-ann_task-plr_run-2"
    with gzip.open(f"{stem}_recording-eye1_physio.tsv.gz", "rt") as file:
        assert file.readlines()[100] == "51.666667\tn/a\tn/a\t9.000000\n"
    (sidecar,) = (json.loads(path.read_text()) for path in tmp_path.rglob("*_physio.json"))
    assert sidecar["RecordedEye"] == "left"
    assert sidecar["SamplingFrequency"] == 60
    (events,) = tmp_path.rglob("*_events.tsv")
    assert events.read_text() == "onset\tduration\ttrial_type\n1.000000\tn/a\tn/a\n"


def test_bids_guesses_no_side_and_gives_each_recording_its_own_files(recording, tmp_path):
    files = ("a/sub-01.mp4", "b/sub-01.mp4", "other.mp4")
    rows = [row for file in files for row in recording([4] * 9, file=file)]
    analyze(rows, tmp_path, bids=True, plots=None)
    sidecars = sorted(tmp_path.rglob("*_physio.json"))
    assert [path.name.partition("_recording")[0] for path in sidecars] == [
        "sub-01_task-pupillometry_run-1",
        "sub-01_task-pupillometry_run-2",
        "sub-02_task-pupillometry",
    ]
    assert "RecordedEye" not in json.loads(sidecars[0].read_text())
