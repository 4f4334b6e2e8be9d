import os
from pathlib import Path

import pytest


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes")
@pytest.mark.usefixtures("eyes")
@pytest.mark.parametrize(("kind", "pictures"), [("coco", "eye*"), ("unwrapped", "*_iris.png")])
def test_only_their_owner_can_read_pictures_of_an_iris(kind, pictures, cli):
    cli("export", kind, "results", "--out", "out")
    assert {path.stat().st_mode & 0o777 for path in Path("out").rglob(pictures)} == {0o600}
