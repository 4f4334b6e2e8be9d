import json
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
import torch

import iriskit
from iriskit.datasets.layouts import read_dataset
from iriskit.models.weights import ModelInfo, model_path
from iriskit.segmentation.neural.network import open_session
from iriskit.training import ablation, loop
from iriskit.training.ablation_tables import write_tables
from iriskit.training.batches import Batches
from iriskit.training.checkpoint import RunState, load_checkpoint, read_tensors, save_checkpoint
from iriskit.training.hardware import Hardware
from iriskit.training.model_files import export_model, load_trained
from iriskit.training.network import TwoHeadedNetwork
from iriskit.training.recipe import PRESETS, Recipe

TINY = replace(
    PRESETS["small"], info=ModelInfo((64, 80), 22), steps=6, batch_size=2, pretrained=False
)
HERE = Hardware(workers=0)
STORED = (
    Path(__file__).parents[1] / "stored" / "run-v1"
)  # a tiny run of version 1, on rendered eyes
SETTINGS = ("steps", "batch_size", "pretrained", "shares", "encoder_rate", "decoder_rate")


@pytest.fixture(scope="module")
def samples(data):
    return read_dataset(data, [])


@pytest.fixture
def no_export(monkeypatch):
    """Exporting takes longer than these runs do, and has tests of its own."""
    monkeypatch.setattr(loop, "export_model", lambda *args: None)
    monkeypatch.setattr(loop, "write_samples", lambda *args: None)


def assert_onnx_equals_torch(model):
    trained = load_trained(model)
    network = TwoHeadedNetwork(trained.architecture).eval()
    network.load_state_dict(trained.weights)
    image = torch.randn(1, 1, *trained.info.input_shape, generator=torch.Generator().manual_seed(0))
    content = model_path(model).read_bytes()
    (logits,) = open_session(content, 1).run(None, {"image": image.numpy()})
    # Both files round their kernels to 16 bits: one before batch norm is folded in, one after.
    assert np.abs(logits - network(image).detach().numpy()).max() < 0.01 * np.abs(logits).max()
    assert b"site-packages" not in content


@pytest.mark.parametrize("model", ["default", "fast", "synthetic", STORED])
def test_a_models_onnx_equals_its_torch_weights(model):
    assert_onnx_equals_torch(model)


def test_a_checkpoint_of_version_1_carries_on(tmp_path):
    trained, run = load_trained(STORED), json.loads((STORED / "run.json").read_text())
    network = TwoHeadedNetwork(trained.architecture)
    optimiser = torch.optim.AdamW(network.parameters())
    save_checkpoint(tmp_path / "c", network, optimiser, RunState(step=7), run)
    same = replace(Recipe(trained.architecture, trained.info), **{k: run[k] for k in SETTINGS})
    now = asdict(same) | {k: run[k] for k in ("images", "start", "max_minutes")} | {"teacher": None}
    assert load_checkpoint(tmp_path / "c", network, optimiser, now).step == 7
    with pytest.raises(iriskit.InvalidFile, match="in: echoes"):
        load_checkpoint(tmp_path / "c", network, optimiser, now | {"echoes": 2})


def test_the_command_tunes_the_bundled_model_within_its_time(cli, data, tmp_path):
    result = cli(
        "train", data, "--from", "fast", "--out", tmp_path, "--max-minutes", 0.02, "--workers", 0
    )
    assert (result.exit_code, result.stdout.strip()) == (0, str(tmp_path / "model.onnx"))
    state = read_tensors(tmp_path / "checkpoint.safetensors")[1]["state"]
    assert state["done"] == 1
    assert state["step"] < 100
    assert state["history"][0]["val_iou"] > 0.9
    assert all(any(tmp_path.glob(name)) for name in ("curves.csv", "curves.png", "samples/*.jpg"))
    assert_onnx_equals_torch(tmp_path)
    assert iriskit.segment(data / "images/eye-0020-0.png", model=tmp_path).confidence > 0.8
    assert "finished model" in cli("train", data, "--out", tmp_path).stderr
    assert cli("evaluate", data, "--model", tmp_path).exit_code == 0
    split_otherwise = cli("evaluate", data, "--model", tmp_path, "--subject", r"-(\d)\.")
    assert (split_otherwise.exit_code, "was trained on" in split_otherwise.stderr) == (2, True)


@pytest.mark.usefixtures("no_export")
def test_an_interrupted_run_ends_with_the_same_weights(samples, tmp_path, monkeypatch):
    def interrupt(state):
        if state.step == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
    loop.train(samples, tmp_path / "whole", TINY, hardware=HERE)
    with pytest.raises(KeyboardInterrupt):
        loop.train(samples, tmp_path / "cut", TINY, hardware=HERE, on_step=interrupt)
    steps = []
    loop.train(
        samples, tmp_path / "cut", TINY, hardware=HERE, on_step=lambda s: steps.append(s.step)
    )
    whole, cut = (
        read_tensors(tmp_path / name / "checkpoint.safetensors")[0] for name in ("whole", "cut")
    )
    assert steps == [4, 5, 6]
    torch.testing.assert_close(cut, whole, rtol=0, atol=0)
    with pytest.raises(iriskit.InvalidFile, match="differs from this one in: seed"):
        loop.train(samples, tmp_path / "cut", replace(TINY, seed=1), hardware=HERE)


def test_two_processes_train_together(data, tmp_path):
    command = [
        sys.executable,
        "-m",
        "iriskit",
        "train",
        data,
        "--out",
        tmp_path,
        "--preset",
        "small",
    ]
    options = "--no-pretrained --single-head --steps 2 --batch-size 2 --devices 2 --workers 1"
    result = subprocess.run(
        [*command, *options.split()], capture_output=True, text=True, check=True
    )
    assert result.stdout.count("model.onnx") == 1
    assert load_trained(tmp_path).architecture.noise == ()
    assert_onnx_equals_torch(tmp_path)


def test_cuda_trains_or_is_said_to_be_missing(cli, data, tmp_path):
    result = cli(
        "train", data, "--from", "default", "--out", tmp_path, "--steps", 2, "--device", "cuda"
    )
    if torch.cuda.is_available():
        assert_onnx_equals_torch(tmp_path)
    else:
        assert (result.exit_code, "torch sees 0" in result.stderr) == (2, True)


def test_the_papers_network_learns_and_exports(samples, tmp_path):
    recipe = replace(PRESETS["paper"], info=ModelInfo((64, 64), 20), batch_size=2, pretrained=False)
    learner = loop.Learner(recipe, HERE.launch(), {}, pretrained=False)
    batch = Batches(samples, replace(recipe, shares={"no-eye": 0}))[0]
    losses = [learner.step(batch, 0) for _ in range(6)]
    assert losses[-1] < 0.9 * losses[0]
    export_model(learner.network, recipe, tmp_path / "model.onnx")
    assert_onnx_equals_torch(tmp_path)


def test_the_papers_rate_falls_polynomially():
    assert [loop.rate_factor(PRESETS["paper"], done) for done in (0, 0.5, 1)] == [1, 0.5**0.9, 0]


def test_the_ablation_fills_every_table_and_does_nothing_twice(samples, tmp_path, monkeypatch):
    trained = []

    def stand_in(samples, out, recipe, **options):
        """Puts the bundled model in place of each run, which would take minutes."""
        assert not any(s.subject == "20" and s.split == "train" for s in samples)
        trained.append(out.name)
        out.mkdir(parents=True)
        (out / "model.onnx").write_bytes(model_path("default").read_bytes())

    monkeypatch.setattr(loop, "train", stand_in)
    monkeypatch.setattr(ablation, "load_trained", lambda model: load_trained("default"))
    monkeypatch.setattr(ablation, "_LASH_IMAGES", 1)
    plan = ablation.Plan(steps=2, base_steps=2, hold_out=(("synthetic", "20"),))
    next(ablation.run_ablation(samples, tmp_path, plan, HERE, print))
    columns = dict(ablation.run_ablation(samples, tmp_path, plan, HERE, print))
    assert trained == ["base", *ablation.TRAININGS]
    text = write_tables(tmp_path / "tables.md", columns)
    assert "| D | Db | D+B | D+S | D+B+S | D+P | D+P+NE | C | C+NE | seed range |" in text
    assert (
        f"{json.loads((tmp_path / 'scores/D+P.json').read_text())['synthetic']['miou']:.4f}" in text
    )
    with pytest.raises(iriskit.InvalidFile, match="other options"):
        next(ablation.run_ablation(samples, tmp_path, replace(plan, steps=3), HERE, print))
