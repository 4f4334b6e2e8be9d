from pathlib import Path

import pytest

from iriskit.cli.data import read_samples
from iriskit.datasets.layouts import read_dataset
from iriskit.datasets.names import spelled_as
from iriskit.datasets.sample import Sample

COMPOSED = "Caf\u00e9"
DECOMPOSED = "Cafe\u0301"
FULL_WIDTH = "\uff23\uff41\uff46\u00e9"


def index(folder, *rows):
    lines = [f"{number}.png,m.png,{row}" for number, row in enumerate(rows)]
    text = "\n".join(["image,iris_mask,set,subject,split", *lines])
    (folder / "index.csv").write_text(text, encoding="utf-8")
    return folder


def test_a_set_is_spelled_as_in_its_first_row(tmp_path):
    index(tmp_path, COMPOSED, DECOMPOSED, COMPOSED.upper(), FULL_WIDTH, "Cafe")
    assert [sample.set for sample in read_dataset(tmp_path, [])] == [COMPOSED] * 4 + ["Cafe"]


def test_a_person_spelled_in_two_ways_cannot_stand_in_two_splits(tmp_path):
    problems = []
    read_dataset(index(tmp_path, f"lab,{COMPOSED},train", f"LAB,{DECOMPOSED},test"), problems)
    assert problems == ["Subject caf\u00e9 of the set lab is in test and train."]


def test_a_set_is_chosen_in_any_spelling(tmp_path):
    samples = read_samples(index(tmp_path, "lab", COMPOSED), [DECOMPOSED.upper()], None, [])
    assert [sample.set for sample in samples] == [COMPOSED]


@pytest.mark.parametrize("name", ["Ann", "ann", "ANN"])
def test_no_guess_is_made_between_two_names_that_differ_in_case(name):
    assert spelled_as(name, ["Ann", "ann"]) == name


def test_an_ablation_takes_sets_and_people_in_any_spelling():
    pytest.importorskip("torch")
    from iriskit.training.ablation import Plan

    samples = [Sample(Path(name), COMPOSED, name, "train") for name in ("ann", "bo")]
    plan = Plan(1, 1, leave_out=(DECOMPOSED,), hold_out=((COMPOSED.upper(), "Ann"),))
    assert plan.apply(samples) == [Sample(Path("ann"), COMPOSED, "ann", "test")]
