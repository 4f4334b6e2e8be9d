from pathlib import Path

from iriskit.datasets.sample import Sample
from iriskit.training.options import Overrides, choose_recipe
from iriskit.training.recipe import PRESETS


def test_without_options_the_recipe_is_compact():
    assert choose_recipe(Overrides(), []) == PRESETS["compact"]


def test_zero_overrides_a_preset_and_none_does_not():
    recipe = choose_recipe(Overrides(noise_weight=0), [], preset="paper")
    assert recipe.noise_weight == 0
    assert recipe.steps == PRESETS["paper"].steps


def test_a_share_names_its_source_in_any_letter_case():
    overrides = Overrides(shares={"lab": 2, "NO-EYE": 0})
    recipe = choose_recipe(overrides, [Sample(Path("a.png"), "Lab")])
    assert recipe.shares == {"Lab": 2, "no-eye": 0}
