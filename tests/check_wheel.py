"""Build the wheel, install it in a new environment, and segment with no network and no torch."""

import subprocess
import sys
import tempfile
import venv
from pathlib import Path

MAX_WHEEL_BYTES = 15e6  # the bundled models are most of it
USE = """
import importlib.util, sys

def refuse_network(event, args):
    assert not event.startswith("socket."), event

sys.addaudithook(refuse_network)
import iriskit
from iriskit.synthetic.render import render_eye

assert importlib.util.find_spec("torch") is None
assert "site-packages" in iriskit.__file__
truth = render_eye(0)
assert abs(iriskit.segment(truth.image, convex=True).pupil.x - truth.pupil.x) < 2
"""


def main():
    checkout = Path(__file__).parents[1]
    with tempfile.TemporaryDirectory() as folder:

        def run(*command):
            subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, checkout)
        (wheel,) = Path(folder).glob("*.whl")
        assert wheel.stat().st_size < MAX_WHEEL_BYTES
        venv.create(Path(folder, "env"), with_pip=True)
        scripts = Path(folder, "env", "Scripts" if sys.platform == "win32" else "bin")
        run(scripts / "python", "-m", "pip", "install", "--quiet", "--no-compile", wheel)
        run(scripts / "python", "-c", USE)
        run(scripts / "iriskit", "render", "--out", "eyes", "--count", "1")
        run(scripts / "iriskit", "segment", "eyes/images", "--out", "results")
        print(f"{wheel.name}: {wheel.stat().st_size / 1e6:.1f} MB, works without torch")


if __name__ == "__main__":
    main()
