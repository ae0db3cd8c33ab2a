"""Small drawn faces whose shape and shading follow known factors."""

from functools import cache

import numpy as np
from pictures import write

import facespace as fs
from facespace.landmarks.scheme import ibug_scheme

SIZE = 40, 48


def mean_shape():
    """68 points, exactly symmetric about the middle of the frame."""
    scheme = ibug_scheme()
    shape = scheme.mean_shape - scheme.mean_shape.mean(axis=0)
    shape = (shape + shape[scheme.twins] * (-1, 1)) / 2
    return shape * 26 / np.ptp(shape[:, 0]) + (19.5, 27)


@cache
def planted(count=80, seed=0):
    """Faces and their factors (count, 4): mouth width, jaw width, shading across and down."""
    generator = np.random.default_rng(seed)
    factors = generator.standard_normal((count, 4))
    shapes = mean_shape() + generator.normal(0, 0.05, (count, 68, 2))
    for factor, points, amount in ((0, np.s_[48:], 0.1), (1, np.s_[:17], 0.04)):
        shapes[:, points, 0] += amount * factors[:, [factor]] * (mean_shape()[points, 0] - 19.5)
    down, across = np.mgrid[-1 : 1 : SIZE[1] * 1j, -1 : 1 : SIZE[0] * 1j]
    images = 128 + 15 * np.tensordot(factors[:, 2:], [across, down], 1)
    images += generator.normal(0, 3, images.shape)
    names = [f"{number:03}.png" for number in range(1, count + 1)]
    return fs.FaceSet.from_arrays(images.astype(np.uint8), names=names, landmarks=shapes), factors


@cache
def planted_model():
    return fs.appearance_model(planted()[0], shape_components=20, components=20)


def planted_folder(folder, count=30):
    faces, factors = planted(count)
    for name, image, points in zip(faces.names, faces.images, faces.landmarks, strict=True):
        np.savetxt(write(folder / name, image).with_suffix(".txt"), points)
    return folder, factors
