"""Write a file so that it appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from facespace.errors import FacespaceError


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
