from dataclasses import replace

import pytest

from iriskit.models.weights import ModelInfo
from iriskit.training.batches import Batches
from iriskit.training.hardware import Hardware
from iriskit.training.learner import Learner, rate_factor
from iriskit.training.model_files import export_model
from iriskit.training.recipe import PRESETS

HERE = Hardware(workers=0)


def test_the_papers_network_learns_and_exports(samples, tmp_path, assert_onnx_equals_torch):
    recipe = replace(PRESETS["paper"], info=ModelInfo((64, 64), 20), batch_size=2, pretrained=False)
    learner = Learner(recipe, HERE.launch(), {}, pretrained=False)
    batch = Batches(samples, replace(recipe, shares={"no-eye": 0}))[0]
    losses = [learner.step(batch, 0) for _ in range(6)]
    assert losses[-1] < 0.9 * losses[0]
    export_model(learner.network, recipe, tmp_path / "model.onnx")
    assert_onnx_equals_torch(tmp_path)


@pytest.mark.parametrize(("done", "factor"), [(0, 1), (0.5, 0.5**0.9), (1, 0)])
def test_the_papers_rate_falls_polynomially(done, factor):
    assert rate_factor(PRESETS["paper"], done) == factor


def test_freezing_keeps_the_first_layers_and_the_statistics(samples):
    info = replace(PRESETS["fast"].info, input_shape=(64, 96), iris_radius=22)
    recipe = replace(PRESETS["fast"], info=info, batch_size=3, echoes=1, freeze=True)
    learner = Learner(recipe, HERE.launch(), {}, pretrained=False)
    before = {name: value.clone() for name, value in learner.network.state_dict().items()}
    learner.step(Batches(samples, recipe)[0], 0.5)
    after = learner.network.state_dict()
    changed = {name for name, value in before.items() if not value.equal(after[name])}
    assert "sightings.logits.weight" in changed
    assert not any("conv_stem" in name or "running" in name for name in changed)
