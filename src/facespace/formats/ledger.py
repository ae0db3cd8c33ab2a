"""Remember which files a command wrote, so that it may replace those and no others.

The record holds checksums only and lives in the user's state folder, which keeps output folders
clean. A file that was edited since no longer matches. Losing the record is safe: the next run
asks for `--overwrite`.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path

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
