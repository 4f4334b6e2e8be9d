import json
from dataclasses import asdict, replace

import pytest
import torch

import iriskit
from iriskit.training import tensor_files
from iriskit.training.checkpoint import RunState, load_checkpoint, recipe_as_begun, save_checkpoint
from iriskit.training.model_files import load_trained
from iriskit.training.network import TwoHeadedNetwork
from iriskit.training.recipe import PRESETS, Recipe


def test_a_checkpoint_of_version_1_carries_on(stored_run, tmp_path):
    trained = load_trained(stored_run)
    run = json.loads((stored_run / "run.json").read_text())
    network = TwoHeadedNetwork(trained.architecture)
    optimiser = torch.optim.AdamW(network.parameters())
    save_checkpoint(tmp_path / "c", network, optimiser, RunState(step=7), run)
    settings = ("steps", "batch_size", "pretrained", "shares", "encoder_rate", "decoder_rate")
    recipe = Recipe(trained.architecture, trained.info, **{name: run[name] for name in settings})
    inputs = {name: run[name] for name in ("images", "start", "max_minutes")}
    now = {**asdict(recipe), **inputs, "teacher": None}
    assert load_checkpoint(tmp_path / "c", network, optimiser, now).step == 7
    with pytest.raises(iriskit.InvalidFile, match="in: echoes"):
        load_checkpoint(tmp_path / "c", network, optimiser, now | {"echoes": 2})


def test_a_run_from_before_the_sighting_head_carries_on_without_it(tmp_path, monkeypatch):
    now = PRESETS["fast"]
    then = replace(
        now,
        architecture=replace(now.architecture, sightings=0),
        info=replace(now.info, has_sightings=False),
    )
    network = TwoHeadedNetwork(then.architecture)
    optimiser = torch.optim.AdamW(network.parameters())
    run = {**asdict(then), "start": "the weights that were bundled then", "teacher": None}
    with monkeypatch.context() as earlier:
        earlier.setattr(tensor_files, "FORMAT_VERSION", 2)
        save_checkpoint(tmp_path / "c", network, optimiser, RunState(step=7), run)
    assert recipe_as_begun(tmp_path / "c", now) == then
    assert recipe_as_begun(tmp_path / "c", PRESETS["large"]) == PRESETS["large"]
    assert load_checkpoint(tmp_path / "c", network, optimiser, run | {"start": "new"}).step == 7
