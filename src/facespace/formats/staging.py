"""Hidden folders for unfinished outputs, and the removal of those that a killed run left.

A run holds a lock file beside its folder. The system lets go of it when the run ends in any way,
which tells a dead run from one that is still at work.
"""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX, _SUFFIX = ".facespace-", ".part"


@contextmanager
def staging_folder(parent: Path) -> Iterator[Path]:
    """A new hidden folder in `parent`, which is removed when the block ends."""
    stage = parent / f"{_PREFIX}{os.urandom(6).hex()}{_SUFFIX}"
    try:
        with _lock_file(stage).open("xb") as lock:
            # On a drive without locks, later runs take the folder to be in use and leave it.
            with suppress(OSError):
                _take(lock.fileno())
            stage.mkdir()
            yield stage
    finally:
        _remove(stage)


def remove_leftovers(folder: Path) -> None:
    """Delete the unfinished outputs of dead runs. They may hold photos of a forgotten person."""
    with suppress(OSError):
        for stage in list(folder.glob(f"{_PREFIX}{'[0-9a-f]' * 12}{_SUFFIX}")):
            if not _is_in_use(stage):
                _remove(stage)


def _is_in_use(stage: Path) -> bool:
    try:
        with _lock_file(stage).open("r+b") as lock:
            _take(lock.fileno())
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return False


def _lock_file(stage: Path) -> Path:
    return stage.with_suffix(".lock")


def _take(descriptor: int) -> None:
    """Lock an open file until it is closed, or raise OSError. filelock is slow to import."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove(stage: Path) -> None:
    shutil.rmtree(stage, ignore_errors=True)
    for file in (stage, _lock_file(stage)):
        with suppress(OSError):
            file.unlink()
