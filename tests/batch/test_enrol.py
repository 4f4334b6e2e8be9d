import shutil
from pathlib import Path

import pytest

import iriskit
from iriskit.io.image_writer import write_picture


@pytest.fixture
def people(templates, rendered, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    templates[0][0].save("people/ada/left/first.iris")
    templates[1][0].save("people/=bo/first.iris")
    write_picture(Path("people/cy/eye.png"), rendered.image)
    Path("people/cy/empty.png").touch()


@pytest.mark.usefixtures("people")
def test_each_folder_is_enrolled_under_its_name_once(cli, templates):
    first, again = (cli("enroll", "all.db", "--people", "people") for _ in range(2))
    assert (first.exit_code, first.stderr) == (1, f"{Path('people/cy/empty.png')} is empty.\n")
    assert again.stdout.startswith("0 enrolled, 3 already enrolled, 1 refused")
    with iriskit.Gallery("all.db") as gallery:
        assert gallery.names() == {"=bo": 1, "ada": 1, "cy": 1}
        assert [match.name for match in gallery.identify(templates[0][1])] == ["ada"]


@pytest.mark.usefixtures("people")
def test_an_image_of_nobody_is_refused_before_anything_is_enrolled(cli):
    shutil.copy("people/cy/eye.png", "people/stray.png")
    result = cli("enroll", "all.db", "--people", "people")
    assert (result.exit_code, Path("all.db").exists()) == (2, False)
    assert "stray.png is in no person's folder" in result.stderr
