"""Files that the user drops on the page."""

import io
import re
from pathlib import Path, PurePosixPath

from facespace.errors import FacespaceError
from facespace.formats.images import decode_image
from facespace.formats.names import IMAGE_SUFFIXES, suffix_of
from facespace.formats.outputs import explaining_write_errors, write_output
from facespace.formats.tables import SPREADSHEET_SUFFIXES, TABLE_SUFFIXES
from facespace.landmarks.formats.files import SUFFIXES, parse_landmarks
from facespace.photos.label_tables import join_tables
from facespace.photos.photo import PhotoSet
from facespace.studio.item import ADDED
from facespace.studio.project import Project, below

# What no folder may hold on some system, and what the library would pass over as hidden.
_NOT_A_NAME = re.compile(
    r'(?i)[\\:*?"<>|\x00-\x1f]'
    r"|(^|/)(\.|/|$|_[^/]*/|(con|prn|aux|nul|com\d|lpt\d)([./]|$))|[. ](/|$)"
)


def add_file(project: Project, name: str, data: bytes) -> None:
    """Keep a photo, a landmark file or a table, once it has been read without fault."""
    if _NOT_A_NAME.search(name):
        raise FacespaceError(f"{name!r} cannot be the name of a file here. Rename it.")
    suffix = suffix_of(name)
    if suffix in IMAGE_SUFFIXES:
        decode_image(io.BytesIO(data), name, longest=64)
    elif suffix in (*TABLE_SUFFIXES, *SPREADSHEET_SUFFIXES) and not _are_points(data, name):
        _add_table(project, f"tables/{PurePosixPath(name).name}", data)
        return
    elif suffix in SUFFIXES:
        parse_landmarks(data, name)
    else:
        raise FacespaceError(f"{name} is not a photo, a landmark file or a table.")
    _write_new(project, below(project.output, f"{ADDED}/{name}"), data)


def _are_points(data: bytes, name: str) -> bool:
    try:
        return bool(parse_landmarks(data, name))
    except FacespaceError:
        return False


def _add_table(project: Project, name: str, data: bytes) -> None:
    if not project.inputs:
        raise FacespaceError("Add the photos first, and then their table.")
    path = below(project.output, name)
    _write_new(project, path, data)
    try:
        join_tables(PhotoSet(item.photo for item in project.inputs), [(path, None)])
    except FacespaceError:
        path.unlink()
        raise
    project.journal.set(f"table {name}", name)


def _write_new(project: Project, path: Path, data: bytes) -> None:
    with project.lock, explaining_write_errors(path):
        if path.exists() or path.is_symlink():
            raise FacespaceError(f"{path} exists, and is never replaced. Rename the new file.")
        write_output(path, data, protected=True)
