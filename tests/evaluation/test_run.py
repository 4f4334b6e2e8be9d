import os
import sys

import pytest

from iriskit.datasets.sample import Sample
from iriskit.evaluation.run import note_training, trained_on


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_training_image_is_known_again_though_its_name_is_no_utf8(tmp_path):
    seen = Sample(tmp_path / os.fsdecode(b"\xe9.png"), "lab")
    unseen = Sample(tmp_path / "e.png", "lab")
    note_training(tmp_path, [seen])
    assert trained_on(tmp_path / "model.onnx", [seen, unseen]) == [seen]
