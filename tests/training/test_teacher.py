from dataclasses import replace

import numpy as np
import pytest

from iriskit.datasets.sample import Labelled
from iriskit.geometry.view import View
from iriskit.models.weights import model_path
from iriskit.training.examples import stage
from iriskit.training.source_image import SourceImage
from iriskit.training.teacher import PackedGuess, ask_teacher


def targets_with_only(iris, eye, rendered):
    source = SourceImage(
        Labelled(rendered.image, {"iris": iris}), (), PackedGuess.of(eye).unpacked()
    )
    view = View.on(rendered.limbus.centre, 0.4, (160, 256))
    truth = stage(SourceImage.of_rendering(rendered), view).targets
    return stage(source, view).targets, truth


def test_the_teacher_fills_in_the_sclera_and_leaves_the_labels(eye, rendered, iou):
    taught, truth = targets_with_only(rendered.masks["iris"], eye, rendered)
    assert np.array_equal(taught["iris"], truth["iris"])
    assert taught.is_known("sclera").mean() > 0.95
    assert iou(taught["sclera"] > 0.5, truth["sclera"] > 0.5) > 0.85


def test_the_teacher_is_silent_where_a_label_contradicts_it(eye, rendered):
    taught, truth = targets_with_only(np.zeros((480, 640), bool), eye, rendered)
    assert taught.is_known("sclera")[truth["iris"] == 1].mean() < 0.02


def test_an_answer_that_the_labels_contradict_is_dropped(samples):
    right = samples[0]
    wrong = replace(right, limbus=replace(right.limbus, x=right.limbus.x + right.limbus.radius))
    answers = ask_teacher(model_path("fast"), [right, wrong])
    assert list(answers) == [right]
    assert answers[right].limbus.radius == pytest.approx(right.limbus.radius, abs=2)
