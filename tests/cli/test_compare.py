import os

import pytest

import iriskit

pytestmark = pytest.mark.usefixtures("among_shots")


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("a1.png", 0),
        ("b0.png", 3),
        ("flat.png", 1),
        ("b1-a1.png", 1),
        ("b1-a1.png --eye 1", 0),
        ("a0-b0.iso", 1),
        ("a0-b0.iso --eye 0", 0),
        ("a0-b0.iso --eye 1", 3),
        ("a1.png --false-match-rate 2", 2),
    ],
)
def test_the_exit_status_tells_the_result(arguments, status, cli):
    assert cli("compare", "a0.png", *arguments.split()).exit_code == status


@pytest.mark.parametrize("encoder", ["learnt-1", "gabor-1"])
def test_an_image_is_encoded_as_the_saved_template_was(encoder, cli):
    iriskit.encode("a1.png", encoder=encoder).save("a1.iris")
    assert cli("compare", "a0.png", "a1.iris").exit_code == 0
    assert cli("compare", "a1.iris", "a0.png").exit_code == 0


def test_an_encoder_that_is_named_must_be_the_saved_template_s(cli):
    iriskit.encode("a1.png", encoder="gabor-1").save("a1.iris")
    assert cli("compare", "a0.png", "a1.iris", "--encoder", "learnt-1").exit_code == 2


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_and_not_waited_for(cli):
    os.mkfifo("pipe.png")
    assert "pipe.png is a pipe" in cli("compare", "a0.png", "pipe.png").stderr
