"""`.face` files: a 16-bit check, then one range-coded stream."""

from __future__ import annotations

import binascii
import os
from collections.abc import Iterable, Iterator
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from facespace.arrays import Floats, Pixels
from facespace.codec import budget, layers
from facespace.codec.codebook import Codebook
from facespace.codec.stream import InvalidStreamError, Reader, available
from facespace.errors import FacespaceError
from facespace.faces.inputs import Faces
from facespace.formats.archives import Member
from facespace.linear.rows import Rows
from facespace.models.appearance import AppearanceModel
from facespace.models.face_model import FaceModel
from facespace.parallel import map_processes, serial_blas
from facespace.progress import track

if TYPE_CHECKING:
    from facespace.models.file import Model

File: TypeAlias = bytes | bytearray | str | os.PathLike[str]

SUFFIX = ".face"
FEWEST_BYTES = 6
_CHECK_BYTES = 2


class Compressed(NamedTuple):
    """A face as the model prepares it, its file, and the image that the file decodes to."""

    image: Pixels
    data: bytes
    decoded: Pixels


class Codec:
    """Writes and reads the files of one model. Keep one to code many faces one at a time.

    Parameters
    ----------
    model : FaceModel or AppearanceModel
        An eigenface or appearance model. The same model is needed at both ends.

    Examples
    --------
    >>> model = fs.eigenfaces(fs.sample()[:50], components=10)
    >>> codec = fs.Codec(model)
    >>> [(image, data)] = codec.encode_each(fs.sample()[0], 64)
    >>> codec.decode(data).shape
    (112, 92)
    """

    def __init__(self, model: Model) -> None:
        if not available():
            raise FacespaceError(
                f"{SUFFIX} files are not available here: they need the package constriction, which "
                "has no build for Linux or Windows on ARM. Use another machine for them, or run "
                "`pip install constriction` if this is not such a machine."
            )
        self._model = model
        self._book = Codebook.of(model)

    @property
    def most_bytes(self) -> int:
        """More than the finest coding of any image takes."""
        return 4 * self._book.mean.size + 4096

    def encode_each(self, faces: Faces, size: int) -> Iterator[tuple[Pixels, bytes]]:
        """Each face as the model prepares it, and its file of at most `size` bytes."""
        return ((each.image, each.data) for each in self.compress_each(faces, size))

    def compress_each(
        self, faces: Faces, size: int, *, processes: bool = False
    ) -> Iterator[Compressed]:
        """Like `encode_each`, with the decoded image too.

        With `processes`, all cores work, and a script needs `if __name__ == "__main__":`.
        """
        room = min(checked_size(size), self.most_bytes) - _CHECK_BYTES
        rows, flows = self._rows_and_flows(faces)
        shape = self._book.preparation.shape
        jobs = ((index, rows.row(index).reshape(shape), flows[index]) for index in range(len(rows)))
        work = partial(_compress, self._book, room)
        results = map_processes(work, jobs, len(rows)) if processes else map(work, jobs)
        for result in track(results, "Compressing", len(rows)):
            yield result._replace(data=self._check(result.data) + result.data)

    def decode(self, data: bytes, name: str = "The file") -> Pixels:
        """The uint8 image of a file's bytes. `name` is for messages."""
        check, stream = data[:_CHECK_BYTES], data[_CHECK_BYTES:]
        mismatch = FacespaceError(
            f"{name} was compressed with another model, or it is damaged or not a {SUFFIX} file. "
            "Give the very model file that compressed it, or get a new copy."
        )
        if len(data) > self.most_bytes or check != self._check(stream):
            raise mismatch
        try:
            with serial_blas:
                picture = layers.decode(Reader(stream), self._book)
        except InvalidStreamError as error:
            raise mismatch from error
        except layers.NewerVersionError as error:
            raise FacespaceError(
                f"{name} has format version {error}, and this facespace reads version "
                f"{layers.VERSION}. Upgrade facespace."
            ) from None
        return self._book.image(picture)

    def read(self, file: Member) -> Pixels:
        return self.decode(*self.content(file))

    def content(self, file: Member) -> tuple[bytes, str]:
        """What `decode` takes. Of a file that is too long, only enough to tell so is read."""
        return file.read(self.most_bytes + 1), str(file)

    def _check(self, stream: bytes) -> bytes:
        """A CRC-16 that starts from the model's fingerprint, so that it vouches for both."""
        start = binascii.crc_hqx(self._book.fingerprint.to_bytes(4), 0xFFFF)
        return binascii.crc_hqx(stream, start).to_bytes(_CHECK_BYTES)

    def _rows_and_flows(self, faces: Faces) -> tuple[Rows, Floats]:
        """The pixels, and the flow scores that their landmarks suggest."""
        model = self._model
        if isinstance(model, FaceModel):
            rows = model.rows(faces)
            return rows, np.zeros((len(rows), 0))
        assert isinstance(model, AppearanceModel)
        faces = model.prepare(faces)
        offsets = (model.shapes(faces) - model.mean_shape).reshape(-1, model.mean_shape.size)
        return faces.rows, offsets @ model.flows.from_landmarks


def _compress(book: Codebook, room: int, job: tuple[int, Pixels, Floats]) -> Compressed:
    """One face, with a stream that still lacks its check."""
    index, image, flows = job
    if not np.isfinite(image).all():
        raise FacespaceError(f"Face {index + 1} has NaN or infinite values. Replace them.")
    # The products are small, and BLAS threads would mostly wait for each other.
    with serial_blas:
        stream, picture = budget.encode(book, book.picture(image).clip(0, 255), flows, room)
    return Compressed(image, stream, book.image(picture))


def checked_size(size: int) -> int:
    if not isinstance(size, Integral) or size < FEWEST_BYTES:
        raise FacespaceError(
            f"A face does not fit in {size!r} bytes. Give a whole number from {FEWEST_BYTES} up."
        )
    return int(size)


def compress(model: Model, faces: Faces, bytes: int) -> list[bytes]:
    """Write each face in a few bytes.

    Parameters
    ----------
    model : FaceModel or AppearanceModel
        An eigenface or appearance model. The same model is needed at both ends.
    faces : faces
        A path, a list of paths, a `PhotoSet`, a `FaceSet`, stimuli or an array.
    bytes : int
        The largest size of a file, with its header. At least 6.

    Returns
    -------
    list of bytes
        The content of one `.face` file for each face.

    Examples
    --------
    >>> model = fs.eigenfaces(fs.sample()[:50], components=10)
    >>> files = fs.compress(model, fs.sample()[:2], bytes=64)
    >>> [len(file) <= 64 for file in files]
    [True, True]
    """
    return [data for _, data in Codec(model).encode_each(faces, bytes)]


def decompress(model: Model, files: File | Iterable[File]) -> Pixels:
    """Turn `.face` files back into images.

    Parameters
    ----------
    model : FaceModel or AppearanceModel
        An eigenface or appearance model. The same model is needed at both ends.
    files : bytes, path, or a list of them
        The content or the path of each file.

    Returns
    -------
    ndarray of uint8
        (height, width[, 3]) for one file, and (n, height, width[, 3]) for a list.

    Examples
    --------
    >>> model = fs.eigenfaces(fs.sample()[:50], components=10)
    >>> fs.decompress(model, fs.compress(model, fs.sample()[:2], bytes=64)).shape
    (2, 112, 92)
    """
    codec = Codec(model)

    def decode(file: File, name: str) -> Pixels:
        if isinstance(file, bytes | bytearray):
            return codec.decode(bytes(file), name)
        if not isinstance(file, str | os.PathLike):
            raise FacespaceError(f"{name} is a {type(file).__name__}. Give its bytes or a path.")
        return codec.read(Member(os.fspath(file)))

    if isinstance(files, bytes | bytearray | str | os.PathLike):
        return decode(files, "The file")
    return np.array([decode(file, f"File {n}") for n, file in enumerate(files, 1)], np.uint8)
