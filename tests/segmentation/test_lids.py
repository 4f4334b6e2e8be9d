import numpy as np

from iriskit.geometry.shapes import Ellipse
from iriskit.segmentation.lids import UPPER, fit_lid


def test_a_lid_is_fitted_through_outliers_and_too_few_points_give_none():
    x = np.arange(50.0, 150)
    limbus = Ellipse(100, 100, 64, 64)
    lid = np.column_stack([x, 60 + 0.003 * (x - 110) ** 2])
    points = np.concatenate([lid, np.random.default_rng(0).uniform(30, 150, (150, 2))])
    found, _ = fit_lid(points, np.ones(250), limbus, UPPER, 20)
    assert np.abs(found.below(*lid.T)).max() < 1
    assert fit_lid(lid[:10], np.ones(10), limbus, UPPER, 20)[0] is None
