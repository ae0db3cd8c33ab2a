"""A model as the codec sees it: a mean picture, axes that paint on it and flows that move it."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from facespace.arrays import Floats, Pixels, to_uint8
from facespace.codec.exact import combination, inverse, resample
from facespace.errors import FacespaceError
from facespace.faces.preparation import Preparation
from facespace.imaging.lattice import Lattice
from facespace.linear.subspace import Subspace
from facespace.models.appearance import AppearanceModel
from facespace.models.appearance.codec_axes import LatticeAxes, coding_lattice, planes
from facespace.models.face_model import FaceModel

if TYPE_CHECKING:
    from facespace.models.file import Model


class Scores(NamedTuple):
    """One array for each kind of axis. An eigenface model has only those of the face."""

    flows: Floats
    face: Floats
    surround: Floats


@dataclass(frozen=True, eq=False)
class Codebook:
    """Everything that both ends of a file must share."""

    preparation: Preparation
    face: Subspace
    flows: LatticeAxes
    surround: LatticeAxes

    @classmethod
    def of(cls, model: "Model") -> "Codebook":
        if isinstance(model, AppearanceModel):
            surround = model.surround or _no_axes(model.preparation)
            return cls(model.preparation, model.appearance, model.flows, surround)
        if not isinstance(model, FaceModel) or model.method != "eigen":
            raise FacespaceError(
                "Compression needs an eigenface or appearance model, and this is another kind. "
                "Make one with `facespace fit`."
            )
        if model.preparation is None:
            raise FacespaceError(
                "This model was fitted on flat rows, so its faces have no height and width. "
                "Fit it on images, as (faces, height, width)."
            )
        nothing = _no_axes(model.preparation)
        return cls(model.preparation, model.subspace, nothing, nothing)

    @cached_property
    def lattice(self) -> Lattice:
        return coding_lattice(self.preparation.size)

    @cached_property
    def mean(self) -> Floats:
        return self.picture(self.face.mean)

    @cached_property
    def basis(self) -> Floats:
        return np.ascontiguousarray(self.face.basis, np.float32)

    @cached_property
    def deviations(self) -> Scores:
        parts = self.flows.deviations, np.sqrt(self.face.variances), self.surround.deviations
        return Scores(*(part.astype(np.float32) for part in parts))

    @cached_property
    def fingerprint(self) -> int:
        """A CRC-32 of every number that decoding reads."""
        value = zlib.crc32(repr(self.mean.shape).encode())
        for array in (self.mean, self.basis, self.flows.axes, self.surround.axes, *self.deviations):
            value = zlib.crc32(np.ascontiguousarray(array, "<f4").reshape(-1).data, value)
        return value

    def picture(self, values: Floats) -> Floats:
        """One face's values, in the model's order, as planes."""
        return planes(values.reshape(self.preparation.shape))

    def image(self, picture: Floats) -> Pixels:
        """The inverse of `picture`, rounded to 8 bits."""
        return to_uint8(np.moveaxis(picture, 0, -1).reshape(self.preparation.shape))

    def undone(self, flow: Floats) -> Floats:
        """At the nodes, the offsets that move a picture of the mean shape along a flow."""
        spacing = np.float32(self.lattice.spacing)
        return inverse(flow / spacing) * spacing

    def paint(self, scores: Scores) -> Floats:
        """The picture in the mean shape. Bit-exact."""
        picture = self.mean + self.picture(combination(scores.face, self.basis))
        if scores.surround.any():
            picture += self.lattice.interpolate(combination(scores.surround, self.surround.axes))
        return picture

    def move(self, picture: Floats, flows: Floats) -> Floats:
        """A picture of the mean shape, moved by these flow scores. Bit-exact."""
        if not flows.any():
            return picture
        offsets = self.undone(combination(flows, self.flows.axes))
        return resample(picture, self.lattice.interpolate(offsets))

    @cached_property
    def flow_squares(self) -> Floats:
        return (self.flows.axes**2).reshape(len(self.flows.axes), -1)


def _no_axes(preparation: Preparation) -> LatticeAxes:
    shape = coding_lattice(preparation.size).shape
    return LatticeAxes(np.zeros((0, 1, *shape), np.float32), np.zeros(0))
