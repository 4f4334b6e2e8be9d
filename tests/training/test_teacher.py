import pytest
import torch

from iriskit.training.hardware import Hardware
from iriskit.training.model_files import load_trained
from iriskit.training.planes import PLANES
from iriskit.training.recipe import PRESETS
from iriskit.training.teacher import Teacher

FAST = PRESETS["fast"]
HERE = Hardware(workers=0)
IRIS = PLANES.index("iris")
SCLERA = PLANES.index("sclera")


@pytest.fixture(scope="module")
def teacher():
    return Teacher(load_trained("default"), FAST.info, HERE.launch())


def test_the_teacher_fills_in_the_sclera_and_leaves_the_labels(teacher, truth, only_iris, iou):
    taught = teacher.complete(only_iris(truth, truth.values))
    assert torch.equal(taught.values[:, IRIS], truth.values[:, IRIS])
    assert taught.known[:, SCLERA].float().mean() > 0.95
    found = (taught.values[:, SCLERA] > 0.5).numpy()
    assert iou(found, (truth.values[:, SCLERA] > 0.5).numpy()) > 0.85


def test_the_teacher_is_silent_where_a_label_contradicts_it(teacher, truth, only_iris):
    taught = teacher.complete(only_iris(truth, torch.zeros_like(truth.values)))
    assert taught.known[:, SCLERA][truth.values[:, IRIS] == 1].float().mean() < 0.02
