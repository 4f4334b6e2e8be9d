import json
from pathlib import Path

import pytest

import iriskit
from iriskit.io.image_writer import write_picture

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


def test_a_plain_folder_of_people_can_be_evaluated(cli, shots):
    for name in ("a0", "a1", "b0", "b1"):
        write_picture(Path("people", name[0], f"{name}.png"), shots[name])
    result = cli("evaluate", "people", "--recognition", "--split", "all", "--json")
    assert json.loads(result.stdout)["people"]["genuine_pairs"] == 2


def test_an_image_without_a_template_counts_as_a_failed_match(cli):
    Path("index.csv").write_text(
        "image,subject,eye\na0.png,1,L\na1.png,1,left\nflat.png,1,L\nb0.png,1,R\nb1.png,1,R\n"
        "c0.png,2,L\n"
    )
    result = cli("evaluate", ".", "--recognition", "--split", "all", "--json", "--out", "out")
    (summary,) = json.loads(result.stdout).values()
    assert (summary["genuine_pairs"], summary["impostor_pairs"]) == (4, 11)
    assert (summary["failure_to_enrol"], summary["fnmr_1e-3"], summary["eer"]) == pytest.approx(
        (1 / 6, 0.5, 0.5)
    )
    assert len(list(Path("out").iterdir())) == 4
