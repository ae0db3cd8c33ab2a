"""Read the files of a zip or a tar in any order, within limits, without holding it open."""

import io
import mmap
import posixpath
import shutil
import struct
import tempfile
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from facespace.errors import FacespaceError

MOST_ARCHIVE_BYTES = 16_000_000_000
MOST_PACKED_FILE_BYTES = 400_000_000
MOST_PACKED_FILES = 4_000_000
_UTF8_FLAG = 0x800
_UNICODE_PATH_FIELD = 0x7075


def unpacking_errors() -> tuple[type[Exception], ...]:
    """What damaged bytes raise. A password or an unknown method gives a `RuntimeError`."""
    import lzma
    import tarfile

    damage = zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError
    return *damage, RuntimeError, ValueError, KeyError, OSError


class Zip:
    """A zip's `entries` by name."""

    def __init__(self, path: str) -> None:
        self._zip = zipfile.ZipFile(_ClosedBetweenReads(path))
        files = [entry for entry in self._zip.infolist() if not entry.is_dir()]
        sizes = [entry.file_size for entry in files]
        _check_limits(path, sum(sizes), max(sizes, default=0), len(sizes))
        self.entries: dict[str, zipfile.ZipInfo] = {}
        self.guessed_names: list[str] = []
        for entry in files:
            if (name := _stated_name(entry)) is None:
                # Windows uses its region's code page and does not say which. 850 is Western Europe,
                # and has nearly all the letters of the American 437.
                name = entry.orig_filename.encode("cp437").decode("cp850")
                self.guessed_names.append(_tidy(name))
            if not name.endswith("\\"):
                self.entries[_tidy(name)] = entry

    def read(self, name: str) -> bytes:
        with self._zip.open(self.entries[name]) as file:
            # A bounded read, since the size that a zip declares may be false.
            return file.read(self.entries[name].file_size)


class Tar:
    """A tar's `entries` by name.

    A tar can only be read from its start, so it is unpacked once into a temporary file. That file
    has no name, and so even a killed process leaves nothing behind.
    """

    def __init__(self, path: str) -> None:
        import tarfile

        self.entries: dict[str, slice] = {}
        links = {}
        with tarfile.open(path, encoding="utf-8") as tar, tempfile.TemporaryFile() as unpacked:
            for count, entry in enumerate(tar, 1):
                name, start = _tidy(entry.name), unpacked.tell()
                _check_limits(path, start + entry.size, entry.size, count)
                if entry.isfile() and (file := tar.extractfile(entry)):
                    shutil.copyfileobj(file, unpacked)
                    self.entries[name] = slice(start, unpacked.tell())
                elif entry.islnk() or entry.issym():
                    folder = posixpath.dirname(name) if entry.issym() else ""
                    links[name] = posixpath.normpath(posixpath.join(folder, entry.linkname))
            # tarfile stops without a word at a damaged header, and tests a checksum only at the
            # very end. A whole tar ends in blocks of zeros.
            ending = tar.fileobj.read(1 << 20)  # type: ignore[union-attr, unused-ignore]
            if not ending or any(ending[: tarfile.BLOCKSIZE]):
                raise tarfile.ReadError("it is cut short or damaged")
            unpacked.write(b"\0")  # An empty file cannot be mapped.
            unpacked.flush()
            self._bytes = mmap.mmap(unpacked.fileno(), 0, access=mmap.ACCESS_READ)
        # A link to anything outside the archive is an empty file.
        self.entries |= {name: self.entries.get(to, slice(0)) for name, to in links.items()}
        self.guessed_names: list[str] = []

    def read(self, name: str) -> bytes:
        return self._bytes[self.entries[name]]


def _check_limits(path: str, total: int, largest: int, count: int) -> None:
    if total > MOST_ARCHIVE_BYTES or largest > MOST_PACKED_FILE_BYTES or count > MOST_PACKED_FILES:
        raise FacespaceError(
            f"{path} unpacks to more than the limit of {MOST_ARCHIVE_BYTES // 10**9} GB in all, "
            f"{MOST_PACKED_FILE_BYTES // 10**6} MB a file or {MOST_PACKED_FILES:,} files. "
            "Unpack it and give the folder."
        )


def _tidy(name: str) -> str:
    parts = name.replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", "."))


def _stated_name(entry: zipfile.ZipInfo) -> str | None:
    """The entry's name, if the zip leaves no doubt about its letters."""
    if entry.flag_bits & _UTF8_FLAG:
        return entry.filename
    name, extra = entry.orig_filename.encode("cp437"), entry.extra
    while len(extra) >= 4:
        kind, length = struct.unpack("<HH", extra[:4])
        # WinZip and others add the name as UTF-8, after a version and a checksum of the old name.
        if kind == _UNICODE_PATH_FIELD and extra[5:9] == struct.pack("<L", zlib.crc32(name)):
            name = extra[9 : 4 + length]
        extra = extra[4 + length :]
    # macOS writes UTF-8 without setting the flag that says so.
    with suppress(UnicodeDecodeError):
        return name.decode()
    return None


class _ClosedBetweenReads(io.RawIOBase):
    """A file that is open only during a read. Windows cannot move or delete an open one."""

    def __init__(self, path: str) -> None:
        self._path, self._position = Path(path), 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence:
            offset += self._position if whence == io.SEEK_CUR else self._path.stat().st_size
        if offset < 0:
            raise OSError("the file is too short")
        self._position = offset
        return offset

    def read(self, size: int = -1) -> bytes:
        with self._path.open("rb", buffering=0) as file:
            file.seek(self._position)
            data = file.read(size)
        self._position += len(data)
        return data
