"""The files in a folder or a zip, behind one interface."""

import io
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO

from facespace.errors import FacespaceError
from facespace.formats.names import printable

MOST_ZIP_BYTES = 16_000_000_000
MOST_ZIPPED_FILE_BYTES = 400_000_000
_SYSTEM_FILES = ("thumbs.db", "ehthumbs.db", "desktop.ini")
# zipfile raises RuntimeError for a password, NotImplementedError for a method that it lacks.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)


@dataclass(frozen=True, slots=True)
class Member:
    """A file on disk or, with `entry`, inside the zip at `path`."""

    path: str
    entry: str | None = None

    def __str__(self) -> str:
        return printable(self.path if self.entry is None else f"{self.path}/{self.entry}")

    def open(self) -> IO[bytes]:
        try:
            if self.entry is None:
                return Path(self.path).open("rb")
            archive = _archive(self.path)
            with archive.open(self.entry) as file:
                # A bounded read, since the size that a zip declares may be false.
                return io.BytesIO(file.read(archive.getinfo(self.entry).file_size))
        except _ZIP_ERRORS as error:
            cause = getattr(error, "strerror", None) or error
            raise FacespaceError(f"Cannot read {self}: {cause}. Check the file.") from error

    def read(self, most: int = -1) -> bytes:
        with self.open() as file:
            return file.read(most)


@dataclass(frozen=True)
class Listing:
    """Files by their path below the folder or zip, and the clutter that was passed over."""

    members: dict[str, Member]
    clutter: list[str]


def list_members(path: Path) -> Listing:
    """Everything below a folder or in a zip."""
    members: dict[str, Member] = {}
    clutter: dict[str, None] = {}
    for name, member in _walk(str(path), "", ()) if path.is_dir() else _unpack(str(path)):
        if hidden := _clutter_in(name):
            clutter[hidden] = None
        else:
            members[name] = member
    return Listing(members, list(clutter))


def _clutter_in(name: str) -> str | None:
    """The start of `name` up to its first hidden or system part, if it has one."""
    *folders, file = name.split("/")
    for depth, folder in enumerate(folders, 1):
        if folder.startswith((".", "_", "@eaDir", "$RECYCLE")):
            return "/".join(folders[:depth]) + "/"
    # Cameras start some names with an underscore, so that marks folders only.
    return name if file.startswith(".") or file.lower() in _SYSTEM_FILES else None


def _walk(folder: str, prefix: str, above: tuple[Path, ...]) -> Iterator[tuple[str, Member]]:
    real = Path(folder).resolve()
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
        if not entry.is_dir():
            # A broken link stays in, to be named; opening a pipe or a device would hang.
            if entry.is_file() or not Path(entry.path).exists():
                yield name, Member(entry.path)
        elif _clutter_in(name + "/"):
            yield name + "/", Member(entry.path)
        else:
            yield from _walk(entry.path, name + "/", (*above, real))


def _unpack(path: str) -> Iterator[tuple[str, Member]]:
    try:
        entries = [entry for entry in _archive(path).infolist() if not entry.is_dir()]
    except _ZIP_ERRORS as error:
        raise FacespaceError(f"{path} is not a readable zip ({error}). Pack it again.") from error
    sizes = [entry.file_size for entry in entries]
    if sum(sizes) > MOST_ZIP_BYTES or max(sizes, default=0) > MOST_ZIPPED_FILE_BYTES:
        raise FacespaceError(
            f"{path} unpacks to more than the limit of {MOST_ZIP_BYTES // 10**9} GB in all or "
            f"{MOST_ZIPPED_FILE_BYTES // 10**6} MB a file. Unpack it and give the folder."
        )
    for entry in entries:
        name = entry.filename
        if not entry.flag_bits & 0x800:
            # macOS writes UTF-8 names without setting the flag that says so.
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]
        yield "/".join(parts), Member(path, entry.filename)


def _archive(path: str) -> zipfile.ZipFile:
    """The open zip. A forked process needs its own, or the two would share a file position."""
    status = Path(path).stat()
    return _open_archive(path, os.getpid(), status.st_ino, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=4)
def _open_archive(path: str, *version: int) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)
