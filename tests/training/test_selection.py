from dataclasses import replace
from pathlib import Path

import pytest

from iriskit.datasets.sample import Sample
from iriskit.training.selection import needed_samples


@pytest.mark.parametrize(
    ("split", "has_teacher", "is_needed"),
    [("train", True, True), ("train", False, False), ("val", True, False), ("test", True, False)],
)
def test_an_unlabelled_image_is_needed_only_to_be_taught_on(split, has_teacher, is_needed):
    sample = Sample(Path("a.png"), "lab", split=split)
    assert (sample in needed_samples([sample], has_teacher=has_teacher)) == is_needed


@pytest.mark.parametrize(("split", "is_needed"), [("train", True), ("val", True), ("test", False)])
def test_a_labelled_image_is_needed_unless_it_is_for_testing(split, is_needed, samples):
    sample = replace(samples[0], split=split)
    assert (sample in needed_samples([sample], has_teacher=False)) == is_needed
