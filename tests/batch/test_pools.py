from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from iriskit.batch import pools, processes

SEGMENT = "segment", "in", "--model", "fast", "--out"


def test_windows_gets_no_more_processes_than_it_allows(monkeypatch):
    counts = []

    def pool(workers, *_):
        counts.append(workers)
        return ThreadPoolExecutor(1)

    monkeypatch.setattr(processes, "ProcessPoolExecutor", pool)
    monkeypatch.setattr(processes, "sys", SimpleNamespace(platform="win32"))
    list(pools.map_files(max, [], 1000, workers=128))
    assert counts == [61]


def test_processes_give_what_threads_do(fill, cli, contents, monkeypatch):
    fill(20)
    cli(*SEGMENT, "threads")
    monkeypatch.setattr(pools, "_MANY_FILES", 1)
    monkeypatch.setattr(pools, "map_in_threads", None)
    cli(*SEGMENT, "processes", "--workers", 2)
    assert contents("processes") == contents("threads")
