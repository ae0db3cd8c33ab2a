"""The leading eigenpairs of a matrix in memory, by Chebyshev-filtered subspace iteration.

LAPACK spends most of its time reducing the whole matrix, however few pairs are wanted. This needs
only matrix products, most of them in float32, and checks the result in float64.
"""

import numpy as np

from facespace.arrays import Floats
from facespace.linear.ritz import RitzPairs, descending_eigen, random_vectors, rank_of
from facespace.linear.wanted import Wanted

# A full decomposition is as quick below this size, or for a block of over this share of the size.
SMALLEST_SIZE = 200
WIDEST_BLOCK = 0.35
# It also costs about as much as multiplying this many times its size in vectors.
BUDGET = 7
# Finding the count for a share takes trials, which pay only on a large matrix.
SMALLEST_SIZE_FOR_SHARE = 1000
# Between orthonormalizations, the first axis may outgrow the last by this factor.
LARGEST_GROWTH = 1e9
# The ratio of first to last eigenvalue in the block past which float32 is too coarse.
FLOAT32_RANGE = 2e4


def leading_eigen(matrix: Floats, wanted: Wanted, tolerance: float) -> RitzPairs | None:
    """The wanted pairs, or None where a full decomposition is the better way.

    Each value is within `tolerance` (relative), and so each vector within about its square root.
    """
    size, total = len(matrix), float(matrix.trace())
    if size < (SMALLEST_SIZE_FOR_SHARE if wanted.share else SMALLEST_SIZE) or total <= 0:
        return None
    count = min(wanted.most, size // 32) if wanted.share else wanted.most
    if _block_for(count) > WIDEST_BLOCK * size:
        return None
    rng = np.random.default_rng(0)
    # Scaled to trace 1, so that no power of it overflows.
    scaled = np.multiply(matrix, 1 / total, out=np.empty_like(matrix, np.float32))
    space: Floats = np.empty((0, size))
    budget, error = BUDGET * size, 1.0
    while _block_for(count) <= WIDEST_BLOCK * size and budget > 0:
        if (missing := _block_for(count) - len(space)) > 0:
            fresh = random_vectors(rng, missing, size) @ scaled @ scaled
            space, error = _orthonormalized(np.vstack([space, fresh])), 1.0
        start = space.astype(scaled.dtype)
        images = start @ scaled
        estimates = np.vecdot(start, images).astype(np.float64)
        if wanted.share:
            needed = wanted.count(estimates, 1)
            count = needed if needed < len(space) else int(1.2 * needed)
            if _block_for(count) > 1.1 * len(space):
                continue
        top, floor = estimates.max(), estimates[-8:].mean()
        if floor < 1e-12 * top:
            return None
        if scaled.dtype == np.float32 and (top > FLOAT32_RANGE * floor or error < 1e-9):
            scaled = matrix / total
            continue
        # Each degree multiplies the error by exp(-rate).
        rate = 2 * np.arccosh(max(2 * estimates[count - 1] / floor - 1, 1.01))
        degree = np.ceil(max(np.log(4 * error / tolerance), 1) / rate)
        if degree * len(space) > budget:
            return None
        degree = int(np.clip(np.log(LARGEST_GROWTH) // np.log(4 * top / floor), 1, degree))
        space = _orthonormalized(_filtered(start, images, scaled, float(floor), degree))
        budget -= (degree + 1) * len(space)
        error /= np.cosh(degree * rate / 2) ** 2
        if error <= tolerance:
            pairs = _ritz_pairs(space, matrix)
            count = wanted.count(pairs.values, total)
            if rank_of(pairs.values, size) < len(space):
                return None
            space, error = pairs.vectors, float(pairs.errors(count).max())
            if error <= tolerance and count < len(space):
                return pairs
    return None


def _block_for(count: int) -> int:
    """Extra vectors widen the gap that sets the rate of convergence."""
    return count + count // 3 + 10


def _filtered(space: Floats, images: Floats, matrix: Floats, floor: float, degree: int) -> Floats:
    """Apply the Chebyshev polynomial that is small from 0 to `floor` and grows fastest above."""
    previous, current = space, images * (2 / floor) - space
    for _ in range(degree - 1):
        previous, current = current, (current @ matrix) * (4 / floor) - 2 * current - previous
    return current


def _orthonormalized(vectors: Floats) -> Floats:
    """Gram-Schmidt in float64, through a Cholesky factor unless the vectors are near dependent."""
    vectors = vectors.astype(np.float64, copy=False)
    overlaps = vectors @ vectors.T
    try:
        factor = np.linalg.cholesky(overlaps)
        if (factor.diagonal() ** 2 > 1e-12 * overlaps.diagonal()).all():
            return np.linalg.inv(factor) @ vectors
    except np.linalg.LinAlgError:
        pass
    return np.linalg.qr(vectors.T).Q.T


def _ritz_pairs(space: Floats, matrix: Floats) -> RitzPairs:
    if np.abs(space @ space.T - np.eye(len(space))).max() > 1e-12:
        space = _orthonormalized(space)
    images = space @ matrix
    return RitzPairs.of(*descending_eigen(images @ space.T), space, images)
