"""A first guess of any face landmarks, by regression on the face mesh."""

from dataclasses import dataclass

import numpy as np

from facespace.arrays import Floats, Indices, Points, Size
from facespace.imaging.similarity import align_shapes, apply, fit_similarity
from facespace.landmarks.covariance import mirrored
from facespace.landmarks.detection.face_mesh import KEPT, MIRRORED, TEMPLATE
from facespace.landmarks.finder.features import SHAPE_SIDE
from facespace.landmarks.finder.frame import frame_for
from facespace.landmarks.finder.ridge import FOLDS, fold_products, ridge_weights

# A mesh point counts less by a factor e for each such share of the shape's side that it is away.
_REACH = 0.15
_PENALTY = 0.015


@dataclass(frozen=True, eq=False)
class MeshStart:
    """The mean mesh in the frame, and the (2 * 92, 2p) map from its changes to the shape's."""

    mean_mesh: Points
    weights: Floats

    def guess(self, mesh: Points, mean: Points) -> tuple[Floats, Points]:
        """From a photo's 92 mesh points: its transform to the frame, and the guess there."""
        matrix = fit_similarity(mesh, self.mean_mesh)
        changes = apply(matrix, mesh) - self.mean_mesh
        return matrix, mean + (changes.ravel() @ self.weights).reshape(-1, 2)


def frame_faces(meshes: Points, shapes: Points) -> tuple[Floats, Size]:
    """The (n, 2, 3) transforms from photos to an upright frame for the shapes, and its size."""
    upright = [fit_similarity(mesh, TEMPLATE[KEPT]) for mesh in meshes]
    matrix, size = frame_for(np.mean(list(map(apply, upright, shapes)), axis=0))
    target = apply(matrix, align_shapes(meshes, TEMPLATE[KEPT]).mean(axis=0))
    return np.array([fit_similarity(mesh, target) for mesh in meshes]), size


def learn_mesh_start(
    meshes: Points, truth: Points, folds: Indices, twins: Indices | None
) -> tuple[MeshStart, Points]:
    """From (n, 92, 2) meshes and (n, p, 2) points in the frame: the start and held-out guesses.

    Each point follows its nearest mesh points, which needs no examples and so holds for
    expressions that they lack. A ridge regression learns the rest.
    """
    mean, mean_mesh = truth.mean(axis=0), meshes.mean(axis=0)
    distances = np.linalg.norm(mean[:, None] - mean_mesh, axis=2) / SHAPE_SIDE
    nearest = (distances + 0.01) ** -3
    nearest /= nearest.sum(axis=1, keepdims=True)
    changes = meshes - mean_mesh
    inputs = mirrored(changes, None if twins is None else MIRRORED).astype(np.float32)
    targets = mirrored(truth - mean - nearest @ changes, twins).astype(np.float32)
    grams, crosses = fold_products(
        inputs.reshape(len(inputs), -1),
        targets.reshape(len(inputs), -1),
        np.resize(folds, len(inputs)),
    )
    weights = np.tile(np.kron(nearest.T, np.eye(2)), (FOLDS + 1, 1, 1))
    for point, away in enumerate(distances):
        relevance = np.exp(-2 * (away - away.min()) / _REACH).repeat(2)
        penalty = _PENALTY * (relevance @ grams[FOLDS].diagonal()) + 1
        own = np.s_[:, :, 2 * point : 2 * point + 2]
        weights[own] += ridge_weights(grams, crosses[own], penalty / relevance)
    moves = [change.ravel() @ weights[fold] for change, fold in zip(changes, folds, strict=True)]
    return MeshStart(mean_mesh, weights[FOLDS]), mean + np.reshape(moves, truth.shape)
