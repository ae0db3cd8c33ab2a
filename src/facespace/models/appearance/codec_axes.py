"""Axes that an appearance model keeps for the codec.

They come from decompositions, whose last bits differ between machines. Storing them lets both ends
of a `.face` file work from the same numbers.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from facespace.arrays import Array, Floats, Pixels
from facespace.imaging.lattice import Lattice
from facespace.imaging.mesh import Mesh
from facespace.linear.products import gram_eigen
from facespace.linear.subspace import Subspace

_NODES_A_SIDE = 64
_MOST_FLOWS = 160
_MOST_SURROUNDS = 64
_MOST_SURROUND_FACES = 500
_LEAST_VARIANCE = 1.0
# Landmarks miss some of a face's outlines, so the flows also allow any smooth movement. Its
# deviation and reach are shares of the image's longer side.
_FREE_DEVIATION = 0.006
_FREE_REACH = 0.055


def coding_lattice(size: tuple[int, int]) -> Lattice:
    """The nodes that the axes for images of this (width, height) are held at."""
    return Lattice(size[::-1], max(3, -(-max(size) // _NODES_A_SIDE)))


@dataclass(frozen=True, eq=False)
class LatticeAxes:
    """`axes` is (k, planes, rows, columns); one unit of a score adds 1 to the squared error."""

    axes: Floats
    deviations: Floats

    def to_arrays(self, prefix: str) -> dict[str, Array]:
        return {prefix + field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], prefix: str) -> Self:
        return cls(*(arrays[prefix + field.name] for field in fields(cls)))


@dataclass(frozen=True, eq=False)
class Flows(LatticeAxes):
    """Movements in x and y. `from_landmarks` turns flat offsets from the mean shape into scores."""

    from_landmarks: Floats


def planes(image: Pixels) -> Floats:
    """An image as float32 (1 or 3, height, width)."""
    return np.ascontiguousarray(np.moveaxis(np.atleast_3d(image), -1, 0), np.float32)


def fit_surround(shape_free: Pixels, mask: Floats) -> LatticeAxes:
    """Coarse axes of what the mask leaves out of these images: hair and background."""
    lattice = coding_lattice(mask.shape[::-1])
    area = lattice.spacing**2
    sample = shape_free[:: -(-len(shape_free) // _MOST_SURROUND_FACES)]
    nodes = np.array([lattice.gather(planes(image) * (1 - mask)) for image in sample])
    nodes = (nodes - nodes.mean(axis=0)) / np.maximum(lattice.gather(np.ones_like(mask)), 1)
    rows = nodes.reshape(len(nodes), -1).astype(np.float64) / np.sqrt(len(nodes) - 1)
    variances, mixtures = _leading(rows @ rows.T * area, _MOST_SURROUNDS)
    axes = (mixtures @ rows).reshape(-1, *nodes.shape[1:])
    return LatticeAxes(axes.astype(np.float32), np.sqrt(variances))


def fit_flows(mesh: Mesh, shape: Subspace, mean_image: Pixels) -> Flows:
    """Movements of the mean face, ordered by how much they change its pixels."""
    lattice = coding_lattice(mesh.size)
    by_coordinate = _landmark_movements(mesh, lattice)
    deviations = (shape.basis * np.sqrt(shape.variances)[:, None]).astype(np.float32)
    movements = np.vstack([deviations @ by_coordinate, _free_movements(lattice)])
    # Padding lets the gradient of an image one pixel wide be taken too.
    padded = np.pad(planes(mean_image), ((0, 0), (1, 1), (1, 1)), "edge")
    slopes = np.array(np.gradient(padded, axis=(2, 1)))[..., 1:-1, 1:-1]
    tensor = lattice.gather(np.einsum("icyx,jcyx->ijyx", slopes, slopes)).reshape(2, 2, -1)
    weighted = np.einsum("kin,ijn->kjn", movements.reshape(len(movements), 2, -1), tensor)
    weighted = weighted.reshape(movements.shape)
    variances, mixtures = _leading((weighted @ movements.T).astype(np.float64), _MOST_FLOWS)
    mixtures = mixtures.astype(np.float32)
    flows = (mixtures @ movements).reshape(-1, 2, *lattice.shape)
    return Flows(flows, np.sqrt(variances), by_coordinate @ (mixtures @ weighted).T)


def _leading(gram: Floats, most: int) -> tuple[Floats, Floats]:
    """The largest eigenvalues, and the mixtures of rows that have unit length under `gram`."""
    values, vectors = gram_eigen(gram)
    count = min(most, int((values > _LEAST_VARIANCE).sum()))
    return values[:count], (vectors[:, :count] / np.sqrt(values[:count])).T


def _landmark_movements(mesh: Mesh, lattice: Lattice) -> Floats:
    """How the mesh moves the nodes for a unit step of each coordinate: (2 * points, 2 * nodes)."""
    from scipy.interpolate import LinearNDInterpolator

    count = len(mesh.mean_shape)
    center = mesh.mean_shape.mean(axis=0)
    corners = np.concatenate([mesh.mean_shape, mesh.border]) - center
    nodes = np.indices(lattice.shape)[::-1].reshape(2, -1).T * lattice.spacing - center
    inner = LinearNDInterpolator(corners, np.eye(len(corners), count), fill_value=0)(nodes)
    along_x = inner.astype(complex)
    if not mesh.pinned:
        # As complex numbers, the similarity that carries the border is linear in the landmarks.
        points, places = corners[:count] @ (1, 1j), nodes @ (1, 1j)
        along_x += np.outer(places - inner @ points, points.conj() / (abs(points) ** 2).sum())
        along_x += (1 - inner.sum(axis=1, keepdims=True)) / count
    moves = np.stack([along_x.T, 1j * along_x.T], axis=1).reshape(2 * count, -1)
    return np.hstack([moves.real, moves.imag]).astype(np.float32)


def _free_movements(lattice: Lattice) -> Floats:
    """Overlapping Gaussian bumps, each moving along x or along y."""
    side = max(lattice.image_shape)
    reach = _FREE_REACH * side
    down, across = (
        np.exp(-(((np.arange(nodes) * lattice.spacing - centers[:, None]) / reach) ** 2) / 2)
        for nodes, pixels in zip(lattice.shape, lattice.image_shape, strict=True)
        for centers in [np.arange(0, pixels + reach, 1.2 * reach)]
    )
    bumps = np.kron(down, across)
    bumps *= _FREE_DEVIATION * side / np.sqrt((bumps**2).sum(axis=0).max())
    return np.kron(np.eye(2), bumps).astype(np.float32)
