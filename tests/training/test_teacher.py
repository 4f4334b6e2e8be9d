from dataclasses import replace

import numpy as np
import pytest
import torch

from iriskit.datasets.layouts import read_dataset
from iriskit.datasets.sample import Labelled, Sample
from iriskit.io.image_writer import write_picture
from iriskit.training import loop, retouch
from iriskit.training.batches import Batch, close_looks
from iriskit.training.echo import Echo
from iriskit.training.hardware import Hardware
from iriskit.training.model_files import load_trained
from iriskit.training.network import TwoHeadedNetwork
from iriskit.training.objective import objective
from iriskit.training.planes import PLANES
from iriskit.training.recipe import PRESETS
from iriskit.training.targets import outline_of
from iriskit.training.teacher import Teacher, locate

FAST, HERE = PRESETS["fast"], Hardware(workers=0)
IRIS, SCLERA = PLANES.index("iris"), PLANES.index("sclera")


@pytest.fixture(scope="module")
def truth(data):
    return close_looks(read_dataset(data, [])[:2], FAST.info)


@pytest.fixture(scope="module")
def teacher():
    return Teacher(load_trained("default"), FAST.info, HERE.launch())


def only_iris(batch, values):
    known = torch.zeros_like(batch.known)
    known[:, IRIS] = True
    return Batch(batch.images, values * known, known)


def test_the_teacher_fills_in_the_sclera_and_leaves_the_labels(teacher, truth, iou):
    taught = teacher.complete(only_iris(truth, truth.values))
    assert torch.equal(taught.values[:, IRIS], truth.values[:, IRIS])
    assert taught.known[:, SCLERA].float().mean() > 0.95
    assert iou(*((batch.values[:, SCLERA] > 0.5).numpy() for batch in (taught, truth))) > 0.85


def test_the_teacher_is_silent_where_a_label_contradicts_it(teacher, truth):
    taught = teacher.complete(only_iris(truth, torch.zeros_like(truth.values)))
    assert taught.known[:, SCLERA][truth.values[:, IRIS] == 1].float().mean() < 0.02


def test_unlabelled_images_with_an_eye_are_trained_on(data, tmp_path, monkeypatch):
    write_picture(tmp_path / "blank.png", np.zeros((60, 80), np.uint8))
    images = data / "images/eye-0020-0.png", tmp_path / "blank.png"
    samples = [Sample(image, "unlabelled", split="train") for image in images]
    (located,) = locate(samples)
    assert located.near.radius == pytest.approx(read_dataset(data, [])[0].limbus.radius, abs=2)
    monkeypatch.setattr(loop, "export_model", lambda *args: None)
    monkeypatch.setattr(loop, "write_samples", lambda *args: None)
    info = replace(FAST.info, input_shape=(64, 80), iris_radius=22)
    recipe = replace(FAST, info=info, steps=2, batch_size=4, echoes=2, pretrained=False)
    loop.train(samples, tmp_path / "run", recipe, teacher=load_trained("fast"), hardware=HERE)
    assert (tmp_path / "run/trained-on.csv").read_text().count(".png") == 1


def test_echoed_examples_keep_their_own_targets():
    echo, ramp = Echo(6), torch.arange(4.0).expand(2, 1, 4, 4)
    for number in range(3):
        images = ramp + 10 * number
        batch = echo.fill(Batch(images, images.half(), images > 11))
        assert (len(batch.images), torch.equal(batch.images[:2], images)) == (6, True)
        assert torch.equal(batch.values.float(), batch.images)
        assert torch.equal(batch.known, batch.images > 11)
    assert (batch.images[..., 0] > batch.images[..., -1]).any()


def test_the_outlines_learn_from_ellipses_and_else_from_the_masks(truth):
    logits = torch.zeros(2, 7, 72, 96)
    logits[:, 1] = -4

    def pull(batch):
        free = logits.clone().requires_grad_()
        objective(free, batch, FAST, 0).backward()
        return -free.grad[0, 5, 36, 48]

    assert pull(truth) > 0 > pull(only_iris(truth, truth.values))


def test_the_teachers_network_takes_other_sizes():
    network = TwoHeadedNetwork(PRESETS["teacher"].architecture).eval()
    assert network(torch.zeros(1, 1, 64, 80)).shape == (1, 7, 32, 40)


def test_a_blink_leaves_no_pupil(rendered):
    marked = Labelled(
        rendered.masks["pupil"] * np.uint8(255), rendered.masks, limbus=rendered.limbus
    )
    closed = retouch.blink(np.random.default_rng(0), marked, outline_of(marked))
    assert not closed.image.any()
