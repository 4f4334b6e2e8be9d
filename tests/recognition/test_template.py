from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import iriskit

STORED = Path(__file__).parents[1] / "stored"
BITS = np.random.default_rng(0).bytes(3072)
TEMPLATE = iriskit.Template("learnt-1", BITS, "left", ("it is blurred",))


@pytest.mark.parametrize("side", ["left", "right", None])
@pytest.mark.parametrize("faults", [None, (), ("it is blurred", "é\n")])
def test_bytes_keep_every_field(side, faults):
    template = iriskit.Template("learnt-1", BITS, side, faults)
    again = iriskit.Template.from_bytes(template.to_bytes())
    assert again == template
    assert again.faults == faults


def test_the_bytes_are_those_of_the_file(tmp_path):
    TEMPLATE.save(tmp_path / "a.iris")
    assert (tmp_path / "a.iris").read_bytes() == TEMPLATE.to_bytes()


@pytest.mark.parametrize("kind", [bytearray, memoryview])
def test_a_database_driver_may_give_another_kind_of_bytes(kind):
    assert iriskit.Template.from_bytes(kind(TEMPLATE.to_bytes())) == TEMPLATE


def test_the_side_counts_in_equality_and_the_faults_do_not():
    assert replace(TEMPLATE, side="right") != TEMPLATE
    assert replace(TEMPLATE, faults=None) == TEMPLATE
    assert hash(replace(TEMPLATE, faults=None)) == hash(TEMPLATE)


def test_every_flipped_bit_in_the_header_is_noticed():
    content = TEMPLATE.to_bytes()
    for bit in range(8 * (len(content) - len(BITS) + 1)):
        damaged = bytearray(content)
        damaged[bit // 8] ^= 1 << bit % 8
        with pytest.raises(iriskit.InvalidFile):
            iriskit.Template.from_bytes(damaged)


@pytest.mark.parametrize(
    "damaged",
    [b"", BITS, TEMPLATE.to_bytes()[:-1], TEMPLATE.to_bytes() + b"\n", b"\n" + b"[" * 9999 + b"\n"],
    ids=["empty", "bare bits", "cut short", "too long", "nested"],
)
def test_other_bytes_are_refused(damaged):
    with pytest.raises(iriskit.InvalidFile, match="The data is damaged"):
        iriskit.Template.from_bytes(damaged)


def test_a_newer_format_asks_for_an_upgrade():
    newer = TEMPLATE.to_bytes().replace(b'"format_version": 3', b'"format_version": 4')
    with pytest.raises(iriskit.InvalidFile, match="newer iriskit"):
        iriskit.Template.from_bytes(newer)


def test_a_side_is_left_or_right():
    with pytest.raises(ValueError, match="not 'L'"):
        replace(TEMPLATE, side="L")


def test_faults_are_not_one_text():
    with pytest.raises(ValueError, match="tuple of texts"):
        replace(TEMPLATE, faults="it is blurred")


def test_version_1_has_its_bits_and_neither_side_nor_faults():
    content = (STORED / "template-v1-learnt-1.iris").read_bytes()
    template = iriskit.Template.from_bytes(content)
    assert template.bits == content[-3072:]
    assert template.side is None
    assert template.faults is None


def test_version_2_opens_whole():
    template = iriskit.Template.load(STORED / "template-v2-learnt-1.iris")
    assert template.bits == iriskit.Template.load(STORED / "template-v1-learnt-1.iris").bits
    assert template.side == "right"
    assert template.faults == ("it is blurred",)
