import json
from dataclasses import replace

import numpy as np
import pytest

import iriskit
from iriskit.datasets.layouts import read_dataset
from iriskit.datasets.sample import Labelled
from iriskit.evaluation.run import evaluate, summarise
from iriskit.evaluation.scoring import score
from iriskit.masks import MASK_NAMES


@pytest.fixture
def truth(eye, rendered):
    masks = {name: getattr(eye.masks, name) for name in MASK_NAMES}
    return Labelled(rendered.image, masks, eye.pupil, eye.limbus)


def test_a_perfect_result_scores_perfectly(eye, truth):
    scores = score(eye, truth)
    assert scores.pop("e1") == 0
    assert scores.pop("e2") == 0
    assert scores.pop("dr") == 0
    assert scores.pop("icrate") > 0.98
    assert set(scores.values()) == {1}


def test_a_failed_image_takes_the_worst_of_every_measure(eye, truth):
    assert score(None, truth) == {name: name in ("e1", "e2", "dr") for name in score(eye, truth)}


def test_finding_nothing_is_right_where_the_labels_show_nothing(eye, rendered):
    closed = Labelled(rendered.image, {"iris": np.zeros(rendered.image.shape, bool)})
    assert score(None, closed)["iris_iou"] == 1
    assert score(eye, closed)["iris_iou"] == 0


def test_only_what_is_labelled_is_scored(eye, truth):
    scores = score(
        eye, replace(truth, masks={"usable": truth.masks["usable"]}, pupil=None, limbus=None)
    )
    assert {name for name in scores if "_" in name or name == "dr"} == {"usable_iou"}


def test_an_iris_labelled_as_a_disc_is_scored_as_one(eye, rendered):
    disc = Labelled(rendered.image, {"iris": eye.masks.iris | eye.masks.pupil})
    assert score(eye, disc)["iris_iou"] == 1


def test_the_default_model_keeps_its_accuracy_on_real_images(corpus):
    samples = [s for s in read_dataset(corpus, []) if s.split == "test" and s.is_labelled]
    summary = summarise(evaluate(iriskit.Segmenter(threads=1), samples))
    # Floors a little under the figures of docs/results/benchmarks.md.
    assert summary["interval"]["iris_iou"] >= 0.953
    assert summary["iitd"]["iris_iou"] >= 0.954
    assert summary["africa"]["usable_iou"] >= 0.907
    assert summary["mmu1"]["usable_iou"] >= 0.89
    assert summary["interval"]["ar_0.1"] >= 0.98
    assert summary["africa"]["ar_0.1"] >= 0.87


def test_a_missing_pupil_is_wrong_where_it_is_labelled(eye, truth, without):
    scores = score(without("pupil", eye), truth)
    ring = truth.masks["iris"].sum()
    assert scores["pupil_iou"] == 0
    assert scores["dr"] == 1
    assert scores["iris_iou"] == pytest.approx(ring / (ring + truth.masks["pupil"].sum()), abs=1e-3)


def test_a_missing_limbus_is_wrong_where_it_is_labelled(eye, truth, without):
    scores = score(without("limbus", eye), truth)
    assert scores["iris_iou"] == 0
    assert scores["eyeball_iou"] == 0
    assert scores["dr"] == 1


def test_a_missing_part_that_is_not_labelled_costs_nothing(eye, rendered, without):
    only_pupil = Labelled(rendered.image, {"pupil": eye.masks.pupil})
    only_limbus = Labelled(rendered.image, {}, limbus=eye.limbus)
    assert score(without("limbus", eye), only_pupil)["pupil_iou"] == pytest.approx(1, abs=0.003)
    assert score(without("pupil", eye), only_limbus)["dr"] == 0


def test_the_shares_without_a_part_are_reported(data, seeing, without, cli, tmp_path):
    seeing(lambda eye, _: without("limbus", eye))
    cli("evaluate", data, "--out", tmp_path, "--worst", 1)
    (summary,) = json.loads((tmp_path / "summary.json").read_text()).values()
    assert summary["without_limbus"] == 1
    assert summary["without_pupil"] == 0
