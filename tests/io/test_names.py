import pytest

from iriskit.io.names import folded, folded_file_name

COMPOSED = "Caf\u00e9"
DECOMPOSED = "Cafe\u0301"
FULL_WIDTH = "\uff23\uff41\uff46\u00e9"


@pytest.mark.parametrize("fold", [folded, folded_file_name])
def test_case_and_the_form_of_an_accent_do_not_matter(fold):
    assert fold(DECOMPOSED.upper()) == "caf\u00e9"


def test_full_width_letters_spell_the_same_name():
    assert folded(FULL_WIDTH) == folded(COMPOSED)


def test_full_width_letters_name_another_file():
    assert folded_file_name(FULL_WIDTH) != folded_file_name(COMPOSED)
