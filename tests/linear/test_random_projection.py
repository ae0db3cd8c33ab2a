import numpy as np
import pytest
from scipy.spatial.distance import pdist

from facespace.errors import FacespaceError
from facespace.linear.random_projection import gaussian

PIXELS = np.random.default_rng(0).integers(0, 256, (15, 900), np.uint8)


def test_distances_are_roughly_kept():
    ratios = pdist(gaussian(PIXELS, 400).project(PIXELS)) / pdist(PIXELS)
    np.testing.assert_allclose(ratios, 1, atol=0.15)


def test_variances_are_those_of_the_scores():
    model = gaussian(PIXELS, 7)
    np.testing.assert_allclose(model.variances, model.project(PIXELS).var(0, ddof=1), rtol=1e-5)
    assert model.total_variance == pytest.approx(PIXELS.var(axis=0, ddof=1).sum())


def test_the_seed_decides_the_axes():
    np.testing.assert_array_equal(gaussian(PIXELS, 3, 5).basis, gaussian(PIXELS[:4], 3, 5).basis)
    assert not np.allclose(gaussian(PIXELS, 3, 5).basis, gaussian(PIXELS, 3, 6).basis)


def test_a_reconstruction_has_the_scores_it_came_from():
    model = gaussian(PIXELS, 20)
    scores = model.project(PIXELS)
    np.testing.assert_allclose(model.project(model.reconstruct(scores)), scores, atol=0.01)


@pytest.mark.parametrize("components", [0, 901, 2.5])
def test_the_count_must_fit_the_pixels(components):
    with pytest.raises(FacespaceError, match="1 to 900"):
        gaussian(PIXELS, components)
