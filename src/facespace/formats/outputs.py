"""A command's output files: all of them appear or none, and nothing of the user's is replaced."""

import os
import shutil
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path, PurePosixPath
from types import TracebackType
from typing import Self

from facespace.errors import FacespaceError
from facespace.formats.atomic import explaining_write_errors, scratch_name
from facespace.formats.ledger import Ledger, fingerprint
from facespace.formats.names import StrPath, image_stem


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

    def write(self, name: str, data: bytes, *, precious: bool = False) -> Path:
        """Add a file and return where it will be. A precious one never replaces another unasked."""
        relative = PurePosixPath(name.replace("\\", "/") if os.sep == "\\" else name)
        if Path(name).anchor or ".." in relative.parts or not relative.parts or "\0" in name:
            raise FacespaceError(f"{name!r} would lie outside {self.folder}. Rename it.")
        target, staged = self.folder / relative, self._stage / relative
        with explaining_write_errors(target):
            if staged.exists():
                raise FacespaceError(
                    f"Two outputs would both be {target}. Give the inputs different names."
                )
            self._check_replaceable(name, precious)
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

    def _check_replaceable(self, name: str, precious: bool) -> None:
        target = self.folder / name
        self._inputs.protect(target)
        if self._overwrite or not target.exists():
            return
        if precious:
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
