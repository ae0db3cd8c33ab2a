"""A command's output files: all of them appear or none, and nothing of the user's is replaced."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path, PurePosixPath
from types import TracebackType
from typing import Self

from facespace.errors import FacespaceError
from facespace.formats.names import StrPath, image_stem

_command: ContextVar[str] = ContextVar("command", default="")


@contextmanager
def writing_as(command: str) -> Iterator[None]:
    """Within the block, files count as written by this command."""
    token = _command.set(command)
    try:
        yield
    finally:
        _command.reset(token)


def fingerprint(name: str, data: bytes) -> str:
    """A checksum of a file's name and content."""
    import hashlib

    digest = hashlib.sha256(os.fsencode(name) + b"\0")
    digest.update(data)
    return digest.hexdigest()[:24]


class Ledger:
    """The fingerprints of what the running command has written into one folder."""

    def __init__(self, folder: Path) -> None:
        from platformdirs import user_state_path

        self._folder = folder
        key = fingerprint(_command.get(), os.fsencode(folder.resolve()))
        self._path = user_state_path("facespace") / "written" / key

    @cached_property
    def known(self) -> frozenset[str]:
        with suppress(OSError, UnicodeDecodeError):
            return frozenset(self._path.read_text("ascii").split())
        return frozenset()

    def wrote(self, name: str) -> bool:
        """Whether the file of this name is as the command left it."""
        return fingerprint(name, (self._folder / name).read_bytes()) in self.known

    def record(self, fingerprints: Iterable[str]) -> None:
        lines = "".join(f"{mark}\n" for mark in fingerprints if mark not in self.known)
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with self._path.open("a", encoding="ascii") as file:
                file.write(lines)


def mirrored(name: str, suffix: str) -> str:
    """The output name for a face: `s1/3.pgm` gives `s1/3.png`."""
    return image_stem(name) + suffix


class Inputs:
    """The files that a command reads, under whatever name or link."""

    def __init__(self, paths: Iterable[StrPath]) -> None:
        self._paths = list(paths)

    @cached_property
    def _identities(self) -> set[tuple[int, int]]:
        return {_identity(path) for path in map(Path, self._paths) if path.exists()}

    def __contains__(self, path: Path) -> bool:
        return path.exists() and _identity(path) in self._identities

    def protect(self, target: Path) -> None:
        """Refuse a target that is one of the inputs, or a folder."""
        if target.is_dir():
            raise FacespaceError(f"{target} is a folder. Give the name of a file to write.")
        if target.exists() and not target.is_file():
            raise FacespaceError(f"{target} is a device or a pipe. Give the name of a file.")
        if target in self:
            raise FacespaceError(
                f"{target} is an input, and inputs are never replaced. Choose another output."
            )


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


class Outputs:
    """Collects files in a hidden folder and moves them into `folder` when the block ends well."""

    def __init__(
        self, folder: StrPath, *, overwrite: bool = False, inputs: Iterable[StrPath] = ()
    ) -> None:
        self.folder = Path(folder)
        self._overwrite = overwrite
        self._inputs = Inputs(inputs)
        self._ledger = Ledger(self.folder)
        self._written: dict[str, str] = {}
        self._retired: set[str] = set()

    def __enter__(self) -> Self:
        with explaining_write_errors(self.folder):
            self._target = self.folder.resolve()
            home = next(path for path in (self._target, *self._target.parents) if path.exists())
            if not home.is_dir():
                raise FacespaceError(f"{home} is a file. Give a folder to write into.")
            self._stage = home / scratch_name()
            self._stage.mkdir()
        return self

    def write(self, name: str, data: bytes, *, protected: bool = False) -> Path:
        """Add a file and return its path. A protected one never replaces another unasked."""
        relative = PurePosixPath(name.replace("\\", "/") if os.sep == "\\" else name)
        if Path(name).anchor or ".." in relative.parts or not relative.parts or "\0" in name:
            raise FacespaceError(f"{name!r} would lie outside {self.folder}. Rename it.")
        target, staged = self.folder / relative, self._stage / relative
        with explaining_write_errors(target):
            if staged.exists():
                raise FacespaceError(
                    f"Two outputs would both be {target}. Give the inputs different names."
                )
            self._check_replaceable(name, protected)
            staged.parent.mkdir(parents=True, exist_ok=True)
            staged.write_bytes(data)
        self._written[name] = fingerprint(name, data)
        return target

    def retire(self, *patterns: str) -> None:
        """Remove the command's own unedited files that match, unless they are written again."""
        found = (path for pattern in patterns for path in self.folder.glob(pattern))
        names = (
            path.relative_to(self.folder).as_posix()
            for path in found
            if path.is_file() and path not in self._inputs
        )
        self._retired.update(filter(self._ledger.wrote, names))

    def _check_replaceable(self, name: str, protected: bool) -> None:
        target = self.folder / name
        self._inputs.protect(target)
        if self._overwrite or not target.exists():
            return
        if protected:
            raise FacespaceError(f"{target} exists. Add --overwrite to replace it.")
        if not self._ledger.wrote(name):
            raise FacespaceError(
                f"{target} exists, and this command did not write it as it is now. "
                "Add --overwrite to replace it, or choose another output."
            )

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        try:
            if kind is None:
                with explaining_write_errors(self.folder):
                    self._publish()
        finally:
            shutil.rmtree(self._stage, ignore_errors=True)

    def _publish(self) -> None:
        self._ledger.record(self._written.values())
        if not self._target.exists():
            self._target.parent.mkdir(parents=True, exist_ok=True)
            self._stage.rename(self._target)
            return
        for folder in {(self._target / name).parent for name in self._written}:
            folder.mkdir(parents=True, exist_ok=True)
        try:
            self._move_all()
        except KeyboardInterrupt:
            # Stopping here would leave old and new files mixed.
            self._move_all()
            raise

    def _move_all(self) -> None:
        for name in self._written:
            if (self._stage / name).exists():
                (self._stage / name).replace(self._target / name)
        for name in self._retired - self._written.keys():
            (self._target / name).unlink(missing_ok=True)


def write_output(
    path: StrPath, data: bytes, *, overwrite: bool = False, inputs: Iterable[StrPath] = ()
) -> None:
    """Write one file under the rules of `Outputs`."""
    target = Path(path)
    with Outputs(target.parent, overwrite=overwrite, inputs=inputs) as outputs:
        outputs.write(target.name or ".", data)


@contextmanager
def explaining_write_errors(path: Path) -> Iterator[None]:
    """Turn a full disk or a read-only folder into a message about `path`."""
    try:
        yield
    except OSError as error:
        raise FacespaceError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Choose a place that you may write to and that has room."
        ) from error


def scratch_name() -> str:
    """A hidden name, so that unfinished work is never read as input."""
    return f".facespace-{os.urandom(6).hex()}.part"


def write_atomic(path: str | os.PathLike[str], data: bytes, *, private: bool = False) -> None:
    """Write beside `path`, then rename. A private file is readable by its owner alone."""
    target = Path(path).resolve()
    scratch = target.with_name(scratch_name())
    with explaining_write_errors(Path(path)):
        target.parent.mkdir(parents=True, exist_ok=True)
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        descriptor = os.open(scratch, flags, 0o600 if private else 0o666)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(descriptor)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)


def check_replaceable(path: Path, overwrite: bool) -> None:
    """Refuse to save over what might not be made again by fitting."""
    if path.exists() and not path.is_file():
        raise FacespaceError(f"{path} is a folder or a device. Give the name of a file to write.")
    if overwrite or not path.exists():
        return
    if not (Ledger(path.parent).wrote(path.name)):
        raise FacespaceError(
            f"{path} exists, and is a recognizer or was not written by this command. Choose "
            "another name, or replace it with --overwrite."
        )


def write_model(path: Path, data: bytes, overwrite: bool, *, private: bool) -> None:
    """Write a model file. A private one is not recorded, so it is never replaced unasked."""
    check_replaceable(path, overwrite)
    if not private:
        Ledger(path.parent).record([fingerprint(path.name, data)])
    write_atomic(path, data, private=private)
