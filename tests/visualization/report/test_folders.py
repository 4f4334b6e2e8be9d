import pytest

from iriskit.visualization.report.folders import Folders


def test_too_many_folders_count_toward_their_parents(found):
    folders = Folders()
    for number in range(4000):
        folders.add_eye(found._replace(confidence=number / 4000))
        folders.end_file(f"/in/site-{number % 2}/{number}/eye.png", "ok")
    even, odd = folders.table()
    assert even.name == "site-0"
    assert odd.path == "/in/site-1/"
    assert odd.figures.files["ok"] == 2000
    assert odd.figures.confidence.mean == pytest.approx(0.5)
    assert odd.figures.confidence.lowest == 1 / 4000
