import stat
from dataclasses import replace

import pytest

import iriskit
from iriskit.recognition import matching


@pytest.mark.parametrize(("eye", "expected"), [(0, ["ada"]), (1, ["bo"]), (2, [])])
def test_the_enrolled_are_named_and_strangers_are_not(
    eye, expected, gallery, templates, names_found
):
    assert names_found(gallery, templates[eye][1]) == expected


def test_only_a_persons_own_eye_is_verified(gallery, templates):
    assert gallery.verify("ada", templates[0][1]).is_match
    assert not gallery.verify("bo", templates[0][1]).is_match
    with pytest.raises(iriskit.UnknownName):
        gallery.verify("cy", templates[0][1])


def test_a_name_gives_its_own_templates(gallery, templates):
    assert gallery.templates_of("ada") == [templates[0][0]]


def test_an_unknown_name_has_no_templates(gallery):
    assert gallery.templates_of("cy") == []


def test_a_gallery_is_private(gallery):
    assert stat.S_IMODE(gallery.path.stat().st_mode) == 0o600


def test_a_useless_template_is_refused_with_its_reasons(gallery, templates):
    useless = replace(templates[2][0], faults=("it is blurred", "it is dark"))
    with pytest.raises(iriskit.UnfitImage, match=r"'cy' is useless.*it is blurred; it is dark"):
        gallery.enroll("cy", useless)
    assert "cy" not in gallery.names()


def test_add_takes_a_useless_template(gallery, templates):
    assert gallery.add([("cy", replace(templates[2][0], faults=("it is blurred",)))]) == 1


def test_a_name_does_not_get_the_same_bits_under_another_side(empty, stranger):
    assert empty.enroll("cy", stranger(0, "left"))
    assert not empty.enroll("cy", stranger(0, "right"))


def test_a_person_with_several_templates_is_named_once(gallery, templates):
    gallery.enroll("ada", templates[0][1])
    gallery.enroll("ada", templates[0][1])
    assert gallery.names() == {"ada": 2, "bo": 1}
    (match,) = gallery.identify(templates[0][1])
    assert match.distance < 0.05


def test_an_eye_under_a_second_name_warns(gallery, templates, names_found):
    with pytest.warns(iriskit.AlreadyEnrolled, match="'ada'"):
        gallery.enroll("eve", templates[0][1])
    assert names_found(gallery, templates[0][1]) == ["eve", "ada"]


def test_the_threshold_tightens_as_another_user_fills_the_gallery(
    empty, monkeypatch, stranger, names_found
):
    monkeypatch.setattr(matching, "BLOCK", 16)
    empty.enroll("ada", stranger(99))
    (before,) = empty.identify(stranger(99))
    with iriskit.Gallery(empty.path) as other:
        other.add((str(n), stranger(n)) for n in range(50))
        assert empty.identify(stranger(99))[0].threshold < before.threshold
        assert names_found(empty, stranger(40)) == ["40"]
        other.remove("40")
    assert names_found(empty, stranger(40)) == []
    assert names_found(empty, stranger(41)) == ["41"]


def test_a_gallery_keeps_its_encoder(templates, tmp_path):
    iriskit.Gallery(tmp_path / "free.db", encoder="gabor-1").close()
    with iriskit.Gallery(tmp_path / "free.db") as gallery:
        assert gallery.encoder == "gabor-1"
        with pytest.raises(iriskit.IriskitError, match=r"encoder=gallery\.encoder"):
            gallery.enroll("ada", templates[0][0])
    with pytest.raises(iriskit.IriskitError, match="gabor-1, not of learnt-1"):
        iriskit.Gallery(tmp_path / "free.db", encoder="learnt-1")
