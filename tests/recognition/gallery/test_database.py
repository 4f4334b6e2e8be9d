import os
import re
import signal
import subprocess
import sys

import pytest

import iriskit
from iriskit.recognition.gallery import database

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
    assert a.returncode == -signal.SIGKILL
    assert b.returncode == -signal.SIGKILL
    with iriskit.Gallery(tmp_path / "people.db") as gallery:
        assert gallery.names().keys() >= set(acknowledged)


def test_a_full_disk_is_named(gallery, templates, monkeypatch):
    monkeypatch.setattr(database, "_SETTINGS", ["max_page_count = 1"])  # gives SQLITE_FULL too
    with iriskit.Gallery(gallery.path) as full:
        with pytest.raises(OSError, match=re.escape(f"holds {gallery.path.parent} is full")):
            full.add([("cy", templates[2][0])])
        assert len(full) == 2


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
def test_a_process_forked_during_a_write_can_use_the_gallery(tmp_path):
    subprocess.run([sys.executable, "-c", FORKER, tmp_path / "people.db"], check=True, timeout=50)
    with iriskit.Gallery(tmp_path / "people.db") as gallery:
        assert gallery.names() == {"thread": 500, "inherited": 5, "own": 5, "parent": 5}
