import json
from dataclasses import asdict

import pytest
import torch

import iriskit
from iriskit.training.checkpoint import RunState, load_checkpoint, save_checkpoint
from iriskit.training.model_files import load_trained
from iriskit.training.network import TwoHeadedNetwork
from iriskit.training.recipe import Recipe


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
