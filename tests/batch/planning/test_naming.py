import os
import shutil
from pathlib import Path

import pytest

SEGMENT = "segment", "in", "--model", "fast", "--out"
posix = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX")


@posix
def test_every_visible_image_gets_a_row_and_a_mask_of_its_own(fill, cli, table):
    fill(1)
    names = [
        "A.PNG",
        "a.png",
        "a.png.eye1.png",
        "masks/b.jpg.png",
        "a.png.png/b.png",
        "x" * 251 + ".png",
        "\udcff.png",
    ]
    for name in [*names, ".hidden.png", "notes.txt"]:
        Path("in", name).parent.mkdir(exist_ok=True)
        shutil.copy("in/p0/000.png", Path("in", name))
    os.mkfifo("in/pipe.png")
    Path("in/dangling.png").symlink_to("nowhere")
    Path("in/p0/there").symlink_to("../masks")
    Path("in/masks/back").symlink_to("../p0")
    for turn in range(2):  # its own outputs are no inputs
        cli(*SEGMENT, "in/out")
        rows = table("in/out/results.csv")
        written = {row["mask"].lower() for row in rows if Path("in/out", row["mask"]).is_file()}
        assert len(rows) == 10
        assert len(written) == 8
        assert cli("export", "coco", "in/out", "--out", f"in/coco{turn}").exit_code == 0
