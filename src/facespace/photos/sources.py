"""The photos in one DATA argument: a folder, a zip, image files, an array or a table."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from facespace.errors import FacespaceError
from facespace.formats.archives import Member, list_members
from facespace.formats.images import is_image
from facespace.formats.names import (
    IMAGE_SUFFIXES,
    StrPath,
    image_stem,
    natural_key,
    printable,
    suffix_of,
)
from facespace.formats.stacks import STACK_SUFFIXES, read_stack
from facespace.formats.tables import SPREADSHEET_SUFFIXES, TABLE_SUFFIXES, Table, read_table
from facespace.landmarks.formats.files import SUFFIXES as LANDMARK_SUFFIXES
from facespace.photos.label_tables import evident_label, label_heading, relabel
from facespace.photos.labels import folder_labels, name_labels, split_parts
from facespace.photos.photo import Photo, PhotoSet, Skipped, StackImage
from facespace.phrases import listing

log = logging.getLogger(__name__)

_NOT_IMAGES = (*LANDMARK_SUFFIXES, *TABLE_SUFFIXES, *STACK_SUFFIXES, ".json", ".md", ".zip")


@dataclass(frozen=True)
class Source:
    """Photos, the landmark files that lie beside them, and whether their labels are explicit."""

    photos: PhotoSet
    beside: Mapping[str, Member] = field(default_factory=dict)
    has_own_labels: bool = False


def path_text(path: StrPath) -> str:
    if not isinstance(path, str | os.PathLike):
        raise FacespaceError(
            f"Expected a path, not {type(path).__name__}. For images, labels or landmarks that are "
            "in memory, use FaceSet.from_arrays."
        )
    return os.fspath(path)


def split_choice(argument: StrPath) -> tuple[Path, str | None]:
    """`FILE:NAME` as the file and the column or variable."""
    text = path_text(argument)
    whole = Path(text).expanduser()
    cuts = [place for place, letter in enumerate(text) if letter == ":"]
    for cut in () if whole.exists() else cuts:
        if (file := Path(text[:cut]).expanduser()).is_file():
            return file, text[cut + 1 :] or None
    if not text or not whole.exists():
        raise FacespaceError(f"There is no file or folder {text or repr(text)}. Check the path.")
    return whole, None


def is_image_file(path: Path) -> bool:
    """Whether DATA at this path is one image, as opposed to a collection."""
    collections = (".zip", *STACK_SUFFIXES, *TABLE_SUFFIXES, *SPREADSHEET_SUFFIXES)
    return not path.is_dir() and suffix_of(path.name) not in collections


def open_collection(path: Path, choice: str | None, size: tuple[int, int] | None) -> Source:
    suffix = suffix_of(path.name)
    if path.is_dir() or suffix == ".zip":
        return _open_folder(path)
    if suffix in STACK_SUFFIXES:
        return _open_stack(path, choice, size)
    return _open_list(path, choice)


def open_files(paths: Sequence[Path]) -> Source:
    """Image files, named below the folder that they share."""
    members = _named_below_common_folder(paths)
    origin = listing(paths, 3)
    return _from_members(members, PhotoSet([], origin=origin), _neighbors(members))


def _from_members(
    images: Mapping[str, Member], found: PhotoSet, beside: Mapping[str, Member]
) -> Source:
    names = sorted(images, key=natural_key)
    bare, parts = split_parts(names)
    from_folders = folder_labels(bare)
    labels = from_folders or name_labels(names) or [""] * len(names)
    rows = [{"part": part} for part in parts] if parts else [{}] * len(names)
    photos = [
        Photo(name, images[name], label, row=row)
        for name, label, row in zip(names, labels, rows, strict=True)
    ]
    return Source(found.holding(photos), beside, from_folders is not None)


def _open_folder(path: Path) -> Source:
    found = list_members(path)
    images: dict[str, Member] = {}
    others: dict[str, Member] = {}
    for name, member in found.members.items():
        (images if _is_image(name, member) else others)[name] = member
    conditions = {suffix_of(name) for name in images} - {""}
    for name in [name for name in others if suffix_of(name) in conditions]:
        # Its siblings with that ending are images, so this is a broken one, not clutter.
        images[name] = others.pop(name)
    if not images:
        held = f"only {listing(sorted(others))}" if others else "nothing"
        raise FacespaceError(
            f"There are no images in {path}; it holds {held}. Give a folder of images, or name "
            "a zip, .mat, .npy or table itself."
        )
    beside = {name: file for name, file in others.items() if suffix_of(name) in LANDMARK_SUFFIXES}
    skipped = [Skipped(name, "hidden or system file") for name in found.clutter]
    skipped += [Skipped(name, "not an image") for name in others if name not in beside]
    skipped.sort(key=lambda entry: natural_key(entry.name))
    return _from_members(images, PhotoSet([], origin=str(path), skipped=skipped), beside)


def _is_image(name: str, member: Member) -> bool:
    suffix = suffix_of(name)
    if suffix in IMAGE_SUFFIXES or suffix in _NOT_IMAGES:
        return suffix in IMAGE_SUFFIXES
    try:
        with member.open() as file:
            return is_image(file)
    except FacespaceError:
        return False


def _open_stack(path: Path, variable: str | None, size: tuple[int, int] | None) -> Source:
    stack = read_stack(path, variable, size)
    columns = stack.columns
    heading = next(iter(columns)) if len(columns) == 1 else evident_label(columns)
    photos = []
    for index in range(len(stack.images)):
        row = {name: values[index] for name, values in columns.items()}
        label = row[heading] if heading else ""
        photos.append(Photo(str(index + 1), StackImage(stack, index), label, row=row))
    return Source(PhotoSet(photos, origin=str(path)), has_own_labels=heading is not None)


def _open_list(path: Path, column: str | None) -> Source:
    table = read_table(path)
    key = _path_column(table, path.parent)
    if table.has_header and _listed(path.parent, table.columns[key]).is_file():
        table = table.without_header()
    rows: dict[str, list[str]] = {}
    for row in table.rows:
        if not row[key] or (
            not suffix_of(row[key]) and not _listed(path.parent, row[key]).exists()
        ):
            log.warning("A row of %s names no image: %s", path, listing(filter(None, row)))
        elif rows.setdefault(os.path.abspath(_listed(path.parent, row[key])), row) != row:  # noqa: PTH100
            raise FacespaceError(f"{path} has two different rows for {row[key]}. Keep one.")
    members = _named_below_common_folder([Path(file) for file in rows], path.parent)
    found = PhotoSet([], origin=str(path), other_files=[path])
    source = _from_members(members, found, _neighbors(members))
    photos = found.holding(
        Photo(
            photo.name,
            photo.source,
            photo.label,
            row=dict(zip(table.columns, rows[members[photo.name].path], strict=True)),
        )
        for photo in source.photos
    )
    heading = label_heading(table, key, column)
    if heading is None:
        return Source(photos, source.beside, source.has_own_labels)
    return Source(relabel(photos, heading), source.beside, has_own_labels=True)


def _listed(folder: Path, cell: str) -> Path:
    return folder / cell.replace("\\", "/").replace("\0", "")[:4000]


def _path_column(table: Table, folder: Path) -> int:
    rows = table.rows[:: max(1, len(table.rows) // 50)]
    counts = [
        sum(os.path.isfile(_listed(folder, row[place])) for row in rows)  # noqa: PTH113
        for place in range(len(table.columns))
    ]
    if not any(counts):
        raise FacespaceError(
            f"No column of {table.name} lists image files that exist. Paths count from the "
            "table's own folder. To label a folder by this table, give the folder as DATA and "
            "the table as --labels."
        )
    return counts.index(max(counts))


def _named_below_common_folder(
    paths: Sequence[Path], home: Path | None = None
) -> dict[str, Member]:
    """Files by their path below `home` if they all lie there, else below the folder they share."""
    absolute = [os.path.abspath(path) for path in paths]  # noqa: PTH100
    root = Path(os.path.commonpath([Path(path).parent for path in absolute]))
    if home is not None and root.is_relative_to(home := Path(os.path.abspath(home))):  # noqa: PTH100
        root = home
    return {
        printable(Path(full).relative_to(root).as_posix()): Member(str(path))
        for full, path in zip(absolute, paths, strict=True)
    }


def _neighbors(images: Mapping[str, Member]) -> dict[str, Member]:
    """Landmark files in the images' folders, except those named after other images there."""
    wanted = {Path(member.path) for member in images.values()}
    folders = {
        Path(member.path).parent: name[: name.rfind("/") + 1] for name, member in images.items()
    }
    found = {}
    for folder, prefix in folders.items():
        names = os.listdir(folder) if os.access(folder, os.R_OK) else []  # noqa: PTH208
        candidates = [name for name in names if suffix_of(name) in LANDMARK_SUFFIXES]
        taken = {
            image_stem(name)
            for name in (names if candidates else ())
            if suffix_of(name) in IMAGE_SUFFIXES and folder / name not in wanted
        } - {image_stem(path.name) for path in wanted if candidates and path.parent == folder}
        for name in candidates:
            if not name.startswith(".") and name.rpartition(".")[0] not in taken:
                found[prefix + printable(name)] = Member(str(folder / name))
    return found
