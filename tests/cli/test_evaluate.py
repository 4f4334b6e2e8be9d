import json

from PIL import Image


def test_rendered_eyes_can_be_evaluated(cli, tmp_path):
    cli("render", "--out", tmp_path / "eyes", "--count", 3, "--width", 320, "--height", 240)
    Image.new("L", (320, 240)).save(tmp_path / "eyes/images/eye-0001-0.png")
    command = "evaluate", tmp_path / "eyes", "--split", "all"
    result = cli(*command, "--json", "--out", tmp_path / "out", "--worst", 1)
    summary = json.loads(result.stdout)["synthetic"]
    assert summary["images"] == 3
    assert summary["failed"] == 1
    assert summary["ar_0.1"] == 2 / 3
    assert 0.6 < summary["iris_iou"] < 2 / 3
    assert [path.name for path in (tmp_path / "out/worst").iterdir()] == [
        "synthetic-rank01-eye-0001-0.jpg"
    ]
    assert f"{summary['iris_iou']:.4f}" in cli(*command).stdout
