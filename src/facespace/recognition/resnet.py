"""dlib's face recognition ResNet, read from dlib's own file and run as matrix products.

The layers are those of dlib's `tools/python/src/face_recognition.cpp`: a 7x7 convolution and a
pooling, 14 residual blocks of two 3x3 convolutions, an average, and a linear map to 128 numbers.
"""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from facespace.arrays import Floats, Pixels

SIGNATURE = b"loss_metric_"
_MEAN_COLOR = np.array([122.782, 117.001, 104.298], np.float32)
# The channels of each residual block, and its stride.
_BLOCKS = (
    *[(32, 1)] * 3,
    *[(64, 2), (64, 1), (64, 1), (64, 1)],
    *[(128, 2), (128, 1), (128, 1)],
    *[(256, 2), (256, 1), (256, 1)],
    (256, 2),
)
_LAYER_WITH_WEIGHTS = re.compile(rb"\x05con_\d|\x07affine_|\x08affine_\d|\x04fc_\d")


class _Convolution(NamedTuple):
    """`weights` are (outputs, side x side x inputs), with the batch normalization folded in."""

    weights: Floats
    bias: Floats
    side: int
    stride: int

    def __call__(self, maps: Floats) -> Floats:
        """Maps are (images, height, width, channels). dlib pads only where the stride is 1."""
        count, height, width, channels = maps.shape
        if self.stride == 1:
            maps = _placed(maps, (count, height + 2, width + 2, channels), 1)
        height, width = ((length - self.side) // self.stride + 1 for length in maps.shape[1:3])
        image, row, pixel, channel = maps.strides
        patches = as_strided(
            maps,
            (count, height, width, self.side, self.side * channels),
            (image, self.stride * row, self.stride * pixel, row, channel),
        )
        result = patches.reshape(count * height * width, -1) @ self.weights.T
        result += self.bias
        return result.reshape(count, height, width, -1)


class ResNet:
    """The network in the bytes of `dlib_face_recognition_resnet_model_v1.dat`.

    Raises ValueError if they hold other layers, or are cut short.
    """

    def __init__(self, content: bytes) -> None:
        tensors = _tensors(content)
        self._first = _convolution(tensors, 3, 32, side=7, stride=2)
        self._blocks = []
        inputs = 32
        for outputs, stride in _BLOCKS:
            first = _convolution(tensors, inputs, outputs, 3, stride)
            self._blocks.append((first, _convolution(tensors, outputs, outputs, 3, 1)))
            inputs = outputs
        self._last = next(tensors).reshape(inputs, 128)

    def __call__(self, images: Pixels) -> Floats:
        """The embeddings (n, 128) of RGB images (n, 150, 150, 3)."""
        maps = self._first((np.ascontiguousarray(images, np.float32) - _MEAN_COLOR) / 256)
        maps = np.maximum(np.maximum(maps[:, :-2:2], maps[:, 1:-1:2]), maps[:, 2::2])
        maps = np.maximum(np.maximum(maps[:, :, :-2:2], maps[:, :, 1:-1:2]), maps[:, :, 2::2])
        maps = _rectified(maps)
        for first, second in self._blocks:
            change = second(_rectified(first(maps)))
            if first.stride == 2:
                # The two paths differ in size, and dlib fills the smaller one with zeros.
                maps = maps[:, :-1:2] + maps[:, 1::2]
                maps = (maps[:, :, :-1:2] + maps[:, :, 1::2]) / 4
                shape = (*maps.shape[:3], change.shape[3])
                maps, change = _placed(maps, shape, 0), _placed(change, shape, 0)
            change += maps
            maps = _rectified(change)
        return maps.mean(axis=(1, 2)) @ self._last


def _rectified(maps: Floats) -> Floats:
    return np.maximum(maps, 0, out=maps)


def _placed(maps: Floats, shape: tuple[int, ...], offset: int) -> Floats:
    """The maps among zeros, `offset` pixels from the top and the left."""
    _, height, width, channels = maps.shape
    larger = np.zeros(shape, np.float32)
    larger[:, offset : offset + height, offset : offset + width, :channels] = maps
    return larger


def _convolution(
    tensors: Iterator[Floats], inputs: int, outputs: int, side: int, stride: int
) -> _Convolution:
    values, (gain, offset) = next(tensors), next(tensors).reshape(2, outputs)
    filters = values[:-outputs].reshape(outputs, inputs, side * side).mT
    weights = np.multiply(filters, gain[:, None, None], order="C").reshape(outputs, -1)
    return _Convolution(weights, values[-outputs:] * gain + offset, side, stride)


def _tensors(content: bytes) -> Iterator[Floats]:
    """The flat weights of each layer that has some, from the input on.

    After the layer's name come whole numbers, each a byte that gives its length and then its
    bytes: a version and four dimensions. Little-endian floats follow.
    """
    position = 0
    while layer := _LAYER_WITH_WEIGHTS.search(content, position):
        position, numbers = layer.end(), []
        # A linear layer gives its numbers of outputs and inputs first.
        for _ in range(7 if b"fc_" in layer.group() else 5):
            start = position + 1
            position = start + int.from_bytes(content[position:start])
            numbers.append(int.from_bytes(content[start:position], "little"))
        count = math.prod(numbers[-4:])
        if position + 4 * count > len(content):
            break
        yield np.frombuffer(content, "<f4", count, position)
        position += 4 * count
    raise ValueError("the file ends before the network does")
