"""One photo's points on disk: read them, change them, and bring back the original."""

import hashlib
import os
import shutil
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from facespace.arrays import Points, Size
from facespace.errors import FacespaceError
from facespace.formats.archives import Member
from facespace.formats.names import suffix_of
from facespace.formats.outputs import explaining_write_errors, real_path
from facespace.formats.staging import staging_folder
from facespace.landmarks.formats.editing import with_points
from facespace.landmarks.formats.files import MOST_BYTES, encode_landmarks, parse_landmarks
from facespace.landmarks.formats.record import Landmarks
from facespace.photos.photo import Photo

# Folders that start with an underscore are never read as photos or landmarks.
ORIGINALS = "_originals"

_parsed = lru_cache(maxsize=4)(parse_landmarks)


def version_of(landmarks: Landmarks | None) -> str:
    """A short text that changes whenever the points do."""
    if landmarks is None:
        return ""
    points = np.nan_to_num(landmarks.points.round(4), nan=np.inf) + 0.0
    return hashlib.sha256(points.tobytes()).hexdigest()[:12]


@dataclass(frozen=True)
class LandmarkFile:
    """The face at `position` of a file. `image` is the name that the file gives it."""

    member: Member
    position: int = 0
    image: str | None = None

    @classmethod
    def create(cls, path: Path, landmarks: Landmarks, image: str, size: Size) -> "LandmarkFile":
        """Write a file for one face. It may mark points as missing, whatever its format."""
        whole = landmarks.moved(np.nan_to_num(landmarks.points))
        data = encode_landmarks(whole, image, size)[1]
        if np.isnan(landmarks.points).any():
            data = with_points(data, path.name, 0, landmarks.points, size)
        _write(path, data)
        return cls(Member(str(path)))

    @property
    def path(self) -> Path:
        return Path(self.member.path)

    @property
    def original(self) -> Path:
        return self.path.parent / ORIGINALS / self.path.name

    @property
    def has_original(self) -> bool:
        return self.member.entry is None and self.original.is_file()

    def can_change_within(self, folders: list[Path]) -> bool:
        """Whether the file may be written, and no link leads it or its original elsewhere."""
        real = self.path.resolve(), self.original.resolve()
        return (
            self.member.entry is None
            and all(any(path.is_relative_to(folder) for folder in folders) for path in real)
            and all(map(_is_writable, (self.path, self.path.parent)))
        )

    def read(self, photo: Photo) -> Landmarks:
        return self._in(self._bytes(), photo)

    def read_original(self, photo: Photo) -> Landmarks:
        return self._in(Member(str(self.original)).read(MOST_BYTES + 1), photo)

    def write(self, points: Points, photo: Photo, *, keep_original: bool) -> None:
        data = self._bytes()
        position = self._position_in(data)
        edited = with_points(data, str(self.member), position, points, *self._frame(photo))
        if keep_original and not self.has_original:
            _write(self.original, data, like=self.path)
        if edited != data:
            _write(self.path, edited, like=self.path)

    def restore(self, photo: Photo) -> None:
        """Bring back this face's first points. The file of a single face comes back whole."""
        data = self._bytes()
        if len(_parsed(data, str(self.member))) > 1:
            self.write(self.read_original(photo).points, photo, keep_original=False)
            return
        _write(self.path, self.original.read_bytes(), like=self.path)
        with explaining_write_errors(self.original):
            self.original.unlink()

    def _bytes(self) -> bytes:
        return self.member.read(MOST_BYTES + 1)

    def _in(self, data: bytes, photo: Photo) -> Landmarks:
        return _parsed(data, str(self.member))[self._position_in(data)].resolve(*self._frame(photo))

    def _frame(self, photo: Photo) -> tuple[Size, int]:
        """The photo's size and orientation. Only dlib's files depend on the second."""
        return photo.size, photo.orientation if suffix_of(str(self.member)) == ".xml" else 1

    def _position_in(self, data: bytes) -> int:
        """The face's place, which moves when another program adds or removes a face."""
        images = [record.image for record in _parsed(data, str(self.member))]
        if self.position < len(images) and self.image in (None, images[self.position]):
            return self.position
        if images.count(self.image) != 1:
            raise FacespaceError(
                f"{self.member} no longer marks {self.image} where it did. Choose Reload in Photos."
            )
        return images.index(self.image)


def _write(path: Path, data: bytes, like: Path | None = None) -> None:
    """Write whole or not at all. `like` is the user's file, whose permissions this one takes."""
    with explaining_write_errors(path):
        target = real_path(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        with staging_folder(target.parent) as stage:
            with (stage / "points").open("wb") as file:
                if like is not None:
                    shutil.copymode(like, file.name)
                file.write(data)
                if like is not None:
                    # A power cut must not leave an empty file in place of the user's work.
                    file.flush()
                    os.fsync(file.fileno())
            (stage / "points").replace(target)


def _is_writable(path: Path) -> bool:
    """An administrator may write anything, but a read-only mark is still the user's wish."""
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)
