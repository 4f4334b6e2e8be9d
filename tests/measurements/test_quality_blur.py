import cv2
import numpy as np
import pytest

from iriskit.geometry.shapes import Box, Ellipse
from iriskit.measurements.quality_blur import pupil_edge_widths, strongest_edges_width

IRIS_RADIUS = 100  # so that widths are in pixels
PUPIL = Ellipse(120, 120, 45, 45)
FRAME = Box.of((240, 240))
IRIS = ~PUPIL.raster(FRAME)
EVERYWHERE = np.ones(FRAME.shape, bool)


def disc(sigma_x, sigma_y, noise=0):
    sharp = np.where(IRIS, 130, 30).astype(np.float32)
    soft = cv2.GaussianBlur(sharp, (0, 0), sigma_x, sigmaY=sigma_y)
    return soft + noise * np.random.default_rng(0).standard_normal(soft.shape, np.float32)


@pytest.mark.parametrize("noise", [0, 15])
@pytest.mark.parametrize("sigma", [2, 4, 7])
def test_the_pupils_edge_is_as_wide_as_its_blur(sigma, noise):
    widths = pupil_edge_widths(disc(sigma, sigma, noise), IRIS, PUPIL, IRIS_RADIUS)
    assert widths.overall == pytest.approx(sigma, rel=0.12)


def test_blur_in_one_direction_widens_only_that():
    widths = pupil_edge_widths(disc(6, 1), IRIS, PUPIL, IRIS_RADIUS)
    assert widths.widest == pytest.approx(6, abs=0.7)
    assert widths.narrowest < 2.5


def test_a_hidden_edge_has_no_width():
    assert pupil_edge_widths(disc(2, 2), ~EVERYWHERE, PUPIL, IRIS_RADIUS) is None


def test_noise_alone_is_no_edge():
    noise = disc(2, 2, noise=15) - disc(2, 2)
    assert pupil_edge_widths(noise, IRIS, PUPIL, IRIS_RADIUS) is None


@pytest.mark.parametrize("noise", [0, 10])
@pytest.mark.parametrize("sigma", [2, 4])
def test_the_strongest_edges_are_as_wide_as_their_blur(sigma, noise):
    width = strongest_edges_width(disc(sigma, sigma, noise), EVERYWHERE, IRIS_RADIUS)
    assert width == pytest.approx(sigma, abs=0.8)


def test_noise_alone_has_no_sharp_edges():
    grains = cv2.GaussianBlur(disc(2, 2, noise=15) - disc(2, 2), (0, 0), 1)
    assert strongest_edges_width(grains, EVERYWHERE, IRIS_RADIUS) > 10
