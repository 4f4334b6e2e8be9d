import json
from dataclasses import replace

import pytest

import iriskit
from iriskit.models.weights import model_path
from iriskit.training import ablation, loop
from iriskit.training.ablation_tables import write_tables
from iriskit.training.hardware import Hardware
from iriskit.training.model_files import load_trained

HERE = Hardware(workers=0)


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
    scores = json.loads((tmp_path / "scores/D+P.json").read_text())
    assert f"{scores['synthetic']['miou']:.4f}" in text
    with pytest.raises(iriskit.InvalidFile, match="other options"):
        next(ablation.run_ablation(samples, tmp_path, replace(plan, steps=3), HERE, print))
