import subprocess
import sys

import numpy as np
import pytest

import iriskit
from iriskit.geometry.shapes import Box, Ellipse
from iriskit.io.image_writer import write_picture
from iriskit.models.weights import model_path
from iriskit.segmentation.boundary import kernels
from iriskit.segmentation.boundary.detector import Patches, load_detectors
from iriskit.segmentation.lids import UPPER, fit_lid
from iriskit.segmentation.neural.network import Network
from iriskit.segmentation.pushpull.springs import directions, pull_and_push
from iriskit.training.boosting import Scene, train_detector

PICTURE = np.random.default_rng(0).integers(0, 255, (40, 50), np.uint8)


def test_features_are_the_means_and_spreads_of_their_boxes():
    features = np.array([[kind, -3, -2, 1, 4, 2, 0, 5, 1] for kind in range(4)], np.int8)
    (values,) = kernels.describe(*Patches(PICTURE).arguments(np.array([[20, 15]]), features))
    first, second = PICTURE[13:20, 17:22], PICTURE[15:17, 22:26]
    step = first.mean() - second.mean()
    expected = first.mean(), first.std(), step, step / (PICTURE[7:24, 12:29].std() + 4)
    assert values == pytest.approx(expected, rel=1e-4)


def test_a_mirrored_detector_sees_the_mirrored_picture_alike(rendered):
    detector, picture = load_detectors(model_path(None, "boundary"))["left_pupil"], rendered.image
    points = np.rint(rendered.pupil.points(40)).astype(np.intp)
    left = detector.chances(Patches(picture), points)
    right = detector.mirrored().chances(Patches(picture[:, ::-1]), points * [-1, 1] + [639, 0])
    assert left.max() > 0.5 > left.min()
    assert right == pytest.approx(left, abs=0.05)


def test_the_weights_decide_the_vote():
    def ring(radius, count, weight):
        points = Ellipse(50, 50, radius, radius).points(count)
        return np.column_stack([points, (points - 50) / radius, np.full(count, weight)])

    def winner(weight):
        points = np.concatenate([ring(20, 30, 1), ring(30, 120, weight)], dtype=np.float32)
        return kernels.vote_circles(points, 48.0, 51.0, 1.0, 3, 10.0, 40.0)[:3]

    assert (winner(0.1), winner(1)) == ((50, 50, 20), (50, 50, 30))


def test_boosting_learns_a_step_from_noise():
    rng, scenes = np.random.default_rng(0), []
    for _ in range(12):
        picture = rng.normal(100, 25, (60, 60)) + 50 * (np.arange(60) > 30)
        points = np.argwhere(np.ones((60, 60)))
        off = np.abs(points[:, 0] - 30)
        scenes.append(
            Scene(picture.clip(0, 255).astype(np.uint8), points[off == 0], points[off > 3])
        )
    detector, unseen = train_detector(scenes[1:], rng, (4, 12), 2), scenes[0]
    on, off = (detector.chances(Patches(unseen.picture), points) for points in unseen[1:])
    assert (on > 0.5).mean() > 0.8
    assert (off > 0.5).mean() < 0.02


def test_a_lid_is_fitted_through_outliers_and_too_few_points_give_none():
    x, limbus = np.arange(50.0, 150), Ellipse(100, 100, 64, 64)
    lid = np.column_stack([x, 60 + 0.003 * (x - 110) ** 2])
    points = np.concatenate([lid, np.random.default_rng(0).uniform(30, 150, (150, 2))])
    found, _ = fit_lid(points, np.ones(250), limbus, UPPER, 20)
    assert np.abs(found.below(*lid.T)).max() < 1
    assert fit_lid(lid[:10], np.ones(10), limbus, UPPER, 20)[0] is None


def test_springs_pull_a_circle_onto_a_disc():
    disc = Ellipse(61.3, 48.6, 25, 25)
    picture = np.clip(25 * (disc.reach(*Box(0, 0, 120, 100).grid()) - 1) + 0.5, 0, 1) * 100
    rest = pull_and_push(
        picture, Ellipse(54, 53, 21, 21), directions((0, 355)), play=0.7, blur=0.03
    )
    assert (*rest.circle.centre, rest.circle.radius) == pytest.approx((61.3, 48.6, 25), abs=0.2)


def test_the_engine_never_calls_the_network(rendered, monkeypatch):
    monkeypatch.delattr(Network, "look")
    plain = iriskit.Segmenter("boundary", weighted=False, polish=False)(rendered.image)
    assert plain.limbus.a == pytest.approx(plain.limbus.b)
    assert plain.limbus.radius == pytest.approx(rendered.limbus.radius, rel=0.1)


@pytest.mark.parametrize("damage", ["box", "shape", "version", "pickle"])
def test_damaged_detectors_are_refused(damage, tmp_path):
    with np.load(model_path(None, "boundary")) as file:
        arrays = dict(file)
    arrays |= {
        "box": {"left_pupil.features": arrays["left_pupil.features"] | np.int8(64)},
        "shape": {"upper_lid.leaves": arrays["upper_lid.leaves"][:3]},
        "version": {"iriskit": '{"format_version": 99}'},
        "pickle": {"upper_lid.floors": np.array([None])},
    }[damage]
    np.savez(tmp_path / "detectors.npz", **arrays)
    with pytest.raises(iriskit.InvalidFile, match="newer" if damage == "version" else "damaged"):
        iriskit.Segmenter("boundary", tmp_path)


def test_the_command_trains_detectors_without_torch(data, tmp_path, rendered):
    script = f"""
import sys
from iriskit.cli import app
from iriskit.training import boundary
boundary.VIEWS_A_SET, boundary.ROUNDS = 30, (4, 16)
data, out = {str(data)!r}, {str(tmp_path)!r}
app(["train", data, "--engine", "boundary", "--out", out], standalone_mode=False)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    eye = iriskit.segment(rendered.image, engine="boundary", model=tmp_path)
    assert eye.pupil.centre == pytest.approx(rendered.pupil.centre, abs=2)


def test_explain_draws_the_stages_also_without_an_eye(cli, data, tmp_path):
    write_picture(tmp_path / "flat.png", np.zeros((60, 80), np.uint8))
    command = "segment", data / "images/eye-0020-0.png", tmp_path / "flat.png", "--explain"
    assert cli(*command, "--out", tmp_path / "out").exit_code == 2
    assert cli(*command, "--out", tmp_path / "out", "--engine", "boundary").exit_code == 1
    assert len(list((tmp_path / "out/stages").rglob("*.jpg"))) == 2


def test_the_experiment_shows_what_lids_are_worth(cli, data, tmp_path):
    lines = cli("experiment", data, "--out", tmp_path).stdout.splitlines()
    without, with_lids = (float(line.split("|")[5]) for line in lines if "IoU" in line)
    assert with_lids > max(without, 0.9)
    assert (tmp_path / "accuracy.png").exists()
