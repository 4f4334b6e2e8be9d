"""A real scheduler and two worker processes, on loopback."""

import json
import sys
from pathlib import Path

import pytest

import iriskit
from iriskit.batch import cluster as on_cluster

DASK = "distributed.cli"


@pytest.fixture
def cluster(start, wait_for, tmp_path):
    local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    file = tmp_path / "scheduler.json"
    start(f"{DASK}.dask_scheduler", *local, "--port", 0, "--scheduler-file", file)
    wait_for(lambda: file.exists() and file.read_text().endswith("}"))
    address = json.loads(file.read_text())["address"]
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    options = "--nthreads", 1, "--no-nanny", "--local-directory", elsewhere
    workers = [start(f"{DASK}.dask_worker", address, *local, *options, cwd=elsewhere) for _ in "ab"]
    return address, workers


def test_a_killed_worker_loses_and_doubles_nothing(
    cluster, fill, film, rendered, start, wait_for, cli, contents
):
    from distributed import Client

    fill(150)
    film("in/clip.mp4", [rendered.image] * 3)
    address, workers = cluster
    command = "segment", "in", "--model", "fast", "--out"
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2)
        run = start("iriskit", *command, "spread", "--scheduler", address)
        wait_for(lambda: Path("spread/masks").exists() and all(client.processing().values()))
        workers[0].kill()
    assert not Path("spread/results.csv").exists()
    assert run.wait() == 1  # for the empty files
    cli(*command, "local")
    assert contents("spread") == contents("local")

    for name, options in (("spread", ("--scheduler", address)), ("local", ())):
        enrol = "enroll", f"{name}.db", "--people", "few", "--model", "fast", *options
        for file in Path("in").glob("*/00[0-3].png"):
            Path("few", file.parent.name).mkdir(parents=True, exist_ok=True)
            Path("few", *file.parts[1:]).write_bytes(file.read_bytes())
        assert start("iriskit", *enrol).wait() == 1
        with iriskit.Gallery(f"{name}.db") as gallery:
            assert set(gallery.names()) == {"p0", "p1", "p2"}
            gallery.export(f"{name}.jsonl")
    assert Path("spread.jsonl").read_text() == Path("local.jsonl").read_text()


def test_a_worker_that_cannot_see_a_file_stops_the_run(tmp_path):
    with pytest.raises(iriskit.Unavailable, match="cannot see"):
        on_cluster._run_batch(print, [(tmp_path / "only here.png", "", True)])


def test_without_the_extra_the_error_says_what_to_install(fill, cli, monkeypatch):
    fill(1)
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = cli("segment", "in", "--out", "out", "--scheduler", "127.0.0.1:1")
    assert result.exit_code == 2
    assert 'pip install ".[cluster]"' in result.stderr
