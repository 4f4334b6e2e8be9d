import numpy as np
import pytest

import iriskit
from iriskit.segmentation.boundary import kernels
from iriskit.segmentation.boundary.detector import Patches, load_detectors
from iriskit.segmentation.segmenter import model_file
from iriskit.training.boosting import Scene, train_detector

PICTURE = np.random.default_rng(0).integers(0, 255, (40, 50), np.uint8)


def test_features_are_the_means_and_spreads_of_their_boxes():
    features = np.array([[kind, -3, -2, 1, 4, 2, 0, 5, 1] for kind in range(4)], np.int8)
    (values,) = kernels.describe(*Patches(PICTURE).arguments(np.array([[20, 15]]), features))
    first = PICTURE[13:20, 17:22]
    second = PICTURE[15:17, 22:26]
    step = first.mean() - second.mean()
    local_spread = PICTURE[7:24, 12:29].std()
    assert values[kernels.MEAN] == pytest.approx(first.mean(), rel=1e-4)
    assert values[kernels.SPREAD] == pytest.approx(first.std(), rel=1e-4)
    assert values[kernels.HAAR] == pytest.approx(step, rel=1e-4)
    assert values[kernels.RELATIVE_HAAR] == pytest.approx(step / (local_spread + 4), rel=1e-4)


def test_a_mirrored_detector_sees_the_mirrored_picture_alike(rendered):
    detector = load_detectors(model_file("boundary", None))["left_pupil"]
    picture = rendered.image
    points = np.rint(rendered.pupil.points(40)).astype(np.intp)
    left = detector.probabilities(Patches(picture), points)
    right = detector.mirrored().probabilities(
        Patches(picture[:, ::-1]), points * [-1, 1] + [639, 0]
    )
    assert left.max() > 0.5
    assert left.min() < 0.5
    assert right == pytest.approx(left, abs=0.05)


def test_boosting_learns_a_step_from_noise():
    rng = np.random.default_rng(0)
    scenes = []
    for _ in range(12):
        picture = rng.normal(100, 25, (60, 60)) + 50 * (np.arange(60) > 30)
        points = np.argwhere(np.ones((60, 60)))
        off = np.abs(points[:, 0] - 30)
        scenes.append(
            Scene(picture.clip(0, 255).astype(np.uint8), points[off == 0], points[off > 3])
        )
    unseen, *training = scenes
    detector = train_detector(training, rng, (4, 12), 2)
    on = detector.probabilities(Patches(unseen.picture), unseen.positives)
    off = detector.probabilities(Patches(unseen.picture), unseen.negatives)
    assert (on > 0.5).mean() > 0.8
    assert (off > 0.5).mean() < 0.02


@pytest.mark.parametrize("damage", ["box", "shape", "version", "pickle"])
def test_damaged_detectors_are_refused(damage, tmp_path):
    with np.load(model_file("boundary", None)) as file:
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
