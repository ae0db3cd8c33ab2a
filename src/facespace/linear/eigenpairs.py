"""Eigenpairs of a positive semidefinite matrix within a subspace, and how far off they can be.

Vectors are rows throughout, and eigenvalues run from the largest down.
"""

from dataclasses import dataclass

import numpy as np

from facespace.arrays import Floats

# The gap in the error bound rests on an estimate, so only this share of it is counted on.
TRUSTED_GAP = 0.8


def descending_eigen(matrix: Floats) -> tuple[Floats, Floats]:
    """All eigenvalues and eigenvectors of a symmetric matrix."""
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1], vectors.T[::-1]


def zero_level(largest: float, size: int) -> float:
    """Eigenvalues of a float64 matrix of this size up to this level may be rounding alone."""
    return max(size, 100) * float(np.finfo(np.float64).eps) * max(float(largest), 0)


def rank_of(values: Floats, size: int) -> int:
    """How many of these leading eigenvalues are not zero."""
    return int(np.count_nonzero(values > zero_level(values[0], size)))


def with_guards(count: int) -> int:
    """Vectors past the wanted ones open the gap on which speed and error bound depend."""
    return count + count // 3 + 10


def random_vectors(rng: "np.random.Generator", count: int, size: int) -> Floats:
    """float32 directions that favor no eigenvector."""
    return rng.random((count, size), np.float32) - 0.5


@dataclass(frozen=True, eq=False)
class RitzPairs:
    """Approximate eigenpairs, with `residuals = vectors @ matrix - values[:, None] * vectors`."""

    values: Floats
    vectors: Floats
    residuals: Floats

    @classmethod
    def of(cls, values: Floats, rotation: Floats, space: Floats, images: Floats) -> "RitzPairs":
        """From eigenpairs of `images @ space.T`; `images` is the orthonormal `space` @ matrix."""
        rotation = rotation.astype(space.dtype)
        vectors, residuals = rotation @ space, rotation @ images
        residuals -= values.astype(space.dtype)[:, None] * vectors
        return cls(values, vectors, residuals)

    def errors(self, count: int) -> Floats:
        """Bounds on the relative error of the first `count` values. The later pairs are guards.

        Each value lies below its eigenvalue. Take the first m pairs, with residuals R, and let the
        matrix be at most c outside their span. By the Schur complement, the first `count`
        eigenvalues then lie below those of `diag(values) + R @ R.T / (values[count - 1] - c)`.
        For c stands value m + 1 plus its residual. Where no m leaves a gap, as in a flat
        spectrum, the residual itself is the bound.
        """
        values = self.values
        overlaps = (self.residuals @ self.residuals.T).astype(np.float64)
        norms = np.sqrt(overlaps.diagonal())
        errors = norms[:count]
        ceilings = (values + norms)[count:]
        if len(ceilings) and ceilings.min() < values[count - 1]:
            inside = count + int(ceilings.argmin())
            gap = TRUSTED_GAP * (values[count - 1] - ceilings.min())
            bounding = overlaps[:inside, :inside] / gap
            above = np.linalg.eigvalsh(bounding + np.diag(values[:inside]))[::-1]
            # A rise too small for eigvalsh to resolve is its first-order term.
            rise = above[:count] - values[:count] - 16 * np.finfo(np.float64).eps * values[0]
            errors = np.minimum(errors, np.maximum(rise, bounding.diagonal()[:count]))
        return errors / values[:count]
