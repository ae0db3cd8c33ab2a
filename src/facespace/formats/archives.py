"""The files in a folder, a zip or a tar, behind one interface."""

import io
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import IO

from facespace.errors import FacespaceError
from facespace.formats.names import printable
from facespace.formats.unpacking import Tar, Zip, unpacking_errors

_TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tbz", ".tar.xz", ".txz")
_SYSTEM_FILES = ("thumbs.db", "ehthumbs.db", "desktop.ini")


@dataclass(frozen=True, slots=True)
class Member:
    """A file on disk or, with `entry`, inside the archive at `path`."""

    path: str
    entry: str | None = None

    def __str__(self) -> str:
        return printable(self.path if self.entry is None else f"{self.path}/{self.entry}")

    def open(self) -> IO[bytes]:
        try:
            if self.entry is None:
                return Path(self.path).open("rb")
            return io.BytesIO(_archive(self.path).read(self.entry))
        except unpacking_errors() as error:
            cause = getattr(error, "strerror", None) or error
            raise FacespaceError(f"Cannot read {self}: {cause}. Check the file.") from error

    def read(self, most: int = -1) -> bytes:
        with self.open() as file:
            return file.read(most)


@dataclass(frozen=True)
class Listing:
    """Files by their path below the folder or archive, and the clutter that was passed over.

    `guessed_names` are those whose letters the archive leaves open to doubt.
    """

    members: dict[str, Member]
    clutter: dict[str, Member]
    guessed_names: list[str] = field(default_factory=list)


def is_archive(name: str) -> bool:
    return name.lower().endswith((".zip", *_TAR_SUFFIXES))


def archive_stem(name: str) -> str:
    """`faces` for `faces.tar.gz`, and for any other file its name without the last suffix."""
    stem = Path(name).stem
    return stem[:-4] if stem.lower().endswith(".tar") else stem


def list_members(path: Path) -> Listing:
    """Everything below a folder or in an archive."""
    if path.is_dir():
        found, listing = _walk(str(path), "", ()), Listing({}, {})
    else:
        try:
            archive = _archive(str(path))
        except FacespaceError:
            raise
        except unpacking_errors() as error:
            cause = str(error).partition("\n")[0].rstrip(":")
            raise FacespaceError(
                f"{path} is not a readable archive ({cause}). Download or pack it again."
            ) from error
        found = ((printable(name), Member(str(path), name)) for name in archive.entries)
        listing = Listing({}, {}, archive.guessed_names)
    for name, member in found:
        if hidden := _clutter_in(name):
            listing.clutter[hidden] = member
        else:
            listing.members[name] = member
    return listing


def _clutter_in(name: str) -> str | None:
    """The start of `name` up to its first hidden or system part, if it has one."""
    *folders, file = name.split("/")
    for depth, folder in enumerate(folders, 1):
        if folder.startswith((".", "_", "@eaDir", "$RECYCLE")):
            return "/".join(folders[:depth]) + "/"
    # Cameras start some names with an underscore, so that marks folders only.
    return name if file.startswith(".") or file.lower() in _SYSTEM_FILES else None


def _walk(folder: str, prefix: str, above: tuple[str, ...]) -> Iterator[tuple[str, Member]]:
    real = os.path.realpath(folder)
    if real in above:
        return
    try:
        entries = list(os.scandir(folder))
    except OSError as error:
        raise FacespaceError(
            f"Cannot list {folder}: {error.strerror}. Check its permissions."
        ) from error
    for entry in entries:
        name = prefix + printable(entry.name)
        # A link that leads nowhere, or in a circle, stays in to be named.
        if (entry.is_symlink() and not os.path.exists(entry)) or entry.is_file():  # noqa: PTH110
            yield name, Member(entry.path)
        elif not entry.is_dir():
            continue  # Opening a pipe or a device would hang.
        elif _clutter_in(name + "/"):
            yield name + "/", Member(entry.path)
        else:
            yield from _walk(entry.path, name + "/", (*above, real))


def _archive(path: str) -> Zip | Tar:
    status = os.stat(path)  # noqa: PTH116 (pathlib would double the time of a small read)
    # A forked process needs its own zip, whose lock another thread may have held at the fork.
    process = os.getpid() if path.lower().endswith(".zip") else 0
    version = status.st_ino, status.st_mtime_ns, status.st_size
    return _indexed(os.path.join(os.getcwd(), path), process, *version)  # noqa: PTH109, PTH118


@lru_cache(maxsize=16)
def _indexed(path: str, *version: int) -> Zip | Tar:
    return Zip(path) if path.lower().endswith(".zip") else Tar(path)
