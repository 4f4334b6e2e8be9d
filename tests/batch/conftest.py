import subprocess
import sys
import time
from pathlib import Path

import pytest


@pytest.fixture
def fill(data, tmp_path, monkeypatch):
    """Fills `in` with so many images, a tenth of them empty, in the working folder."""
    monkeypatch.chdir(tmp_path)
    images = [path.read_bytes() for path in sorted((data / "images").iterdir())]

    def write(count):
        for number in range(count):
            path = Path("in", f"p{number % 3}", f"{number // 3:03}.png")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(b"" if number % 10 == 9 else images[number % len(images)])

    return write


@pytest.fixture
def start():
    """Starts a Python module, and ends it with the test."""
    processes = []

    def run(*args, **options):
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
        processes.append(subprocess.Popen([sys.executable, "-m", *map(str, args)], **options))
        return processes[-1]

    yield run
    for process in processes:
        with process:
            process.kill()


@pytest.fixture
def wait_for():
    def wait(condition):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    return wait


@pytest.fixture
def contents():
    def read(folder):
        files = (path for path in Path(folder).rglob("*") if path.is_file())
        return {
            path.relative_to(folder).as_posix(): path.read_bytes()
            for path in files
            if path.name != ".iriskit-progress"
        }

    return read
