"""Random projection: axes that know nothing of the faces, yet roughly keep their distances."""

import numpy as np

from facespace.arrays import Array, Floats
from facespace.errors import FacespaceError
from facespace.linear.rows import Rows, as_rows
from facespace.linear.subspace import Subspace, with_positive_peaks


def gaussian_axes(components: int, width: int, seed: int) -> Floats:
    """Axes (components, width) of normal entries, scaled so that distances keep their size.

    With one seed, fewer axes are the first of more, but for that scale.
    """
    if not 1 <= components <= width:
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
    mean = np.asarray(sum(rows.map(lambda block, _: block.sum(axis=0, dtype=np.float64)))) / count
    if not np.isfinite(mean).all():
        raise FacespaceError("The faces hold NaN or infinite values. Remove or fill them.")

    def squares(block: Array, _span: slice) -> Floats:
        centered = np.subtract(block, mean, dtype=np.float32)
        total = np.vecdot(centered, centered).sum(dtype=np.float64)
        return np.append(np.square(centered @ basis.T).sum(axis=0, dtype=np.float64), total)

    variances = np.asarray(sum(rows.map(squares, "Projecting"))) / (count - 1)
    return Subspace(mean, basis, variances[:-1], float(variances[-1]), orthonormal=False)
