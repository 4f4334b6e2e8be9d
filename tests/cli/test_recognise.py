import pytest

import iriskit

pytestmark = pytest.mark.usefixtures("among_shots")


@pytest.mark.parametrize(
    "command",
    [
        "assess a1.png",
        "enroll g.db ada a1.png",
        "identify g.db a1.png",
        "compare a1.png a0.png",
        "compare a0.iris a1.png",
    ],
)
def test_the_second_eye_of_an_image_with_one_is_an_error(command, cli):
    iriskit.Gallery("g.db").close()
    iriskit.encode("a0.png").save("a0.iris")
    result = cli(*command.split(), "--eye", 1)
    assert result.exit_code == 1
    assert "no eye 1 in a1.png, which shows 1" in result.stderr
    assert cli(*command.split(), "--eye", 0).exit_code in (0, 3)
