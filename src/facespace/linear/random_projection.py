"""Random projection: axes that know nothing of the faces, yet roughly keep their distances."""

from dataclasses import replace
from numbers import Integral

import numpy as np

from facespace.arrays import Array, Floats
from facespace.errors import FacespaceError
from facespace.linear.center import Center
from facespace.linear.rows import Rows, as_rows
from facespace.linear.subspace import Subspace, with_positive_peaks


def gaussian_axes(components: int, width: int, seed: int) -> Floats:
    """Axes (components, width) of normal entries, scaled so that distances keep their size.

    With one seed, fewer axes are the first of more, but for that scale.
    """
    if not (isinstance(components, Integral) and 1 <= int(components) <= width):
        raise FacespaceError(
            f"A random projection of {width} values takes 1 to {width} components, "
            f"not {components}."
        )
    axes = np.random.default_rng(seed).standard_normal((components, width), np.float32)
    axes /= np.sqrt(components)
    return with_positive_peaks(axes)


def gaussian(data: Rows | Array, components: int, seed: int = 0) -> Subspace:
    """A Gaussian random projection about the mean of the rows."""
    rows = as_rows(data)
    count, width = rows.shape
    if count < 2:
        raise FacespaceError(f"A model needs at least two faces, not {count}.")
    basis = gaussian_axes(components, width, seed)
    center = Center.of(rows)
    unscaled = Subspace(center.mean, basis, np.ones(components), 0.0, orthonormal=False)
    squares = rows.sum(
        lambda block, _: np.square(unscaled.project(block)).sum(axis=0), "Projecting"
    )
    degrees = count - 1
    return replace(unscaled, variances=squares / degrees, total_variance=center.scatter / degrees)
