"""Labels that folders and file names imply, and when those name people rather than the label."""

import logging
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from facespace.formats.names import image_stem
from facespace.formats.tables import heading_key

log = logging.getLogger(__name__)

PARTS = {"train": "train", "training": "train", "test": "test", "testing": "test"}

_PART_FOLDERS = {*PARTS, "val", "valid", "validation", ""}
_PERSON_HEADING = re.compile(r"(person|subject|identity|participant)(id|name)?|name|id")
_NUMBERED = re.compile(r"(.*?)[-_ (]*\d+\)?")
_CAMERA = re.compile(
    r"_?(img|mg|mvimg|dsc[fn]?|dji|pxl|gopr|pict|cimg|imgp|sam|win|image|photo|pic|scan)"
    r"[-_ (e]*\d.*|screen ?shot.*|whatsapp .*|p\d{7}|(19|20)\d\d[-_]?\d\d[-_]?\d\d\D.*",
    re.IGNORECASE,
)


def split_parts(names: Sequence[str]) -> tuple[list[str], list[str] | None]:
    """Names without their `train` or `test` folder, and that folder, where folders are such."""
    parts = folder_labels(names)
    if parts is None or not {part.casefold() for part in parts} <= _PART_FOLDERS:
        return list(names), None
    bare = [
        f"/{name}".replace(f"/{part}/", "/", 1)[1:] for name, part in zip(names, parts, strict=True)
    ]
    return bare, [PARTS.get(part.casefold(), "") for part in parts]


def folder_labels(names: Sequence[str]) -> list[str] | None:
    """The first folder of each name below any sole wrapper, if that gives two or more."""
    folders = [name.split("/")[:-1] for name in names]
    for depth in range(max(map(len, folders), default=0)):
        labels = [path[depth] if len(path) > depth else "" for path in folders]
        if len(set(labels) - {""}) > 1:
            return labels
    return None


def name_labels(names: Sequence[str]) -> list[str] | None:
    """The file name before its condition, else before its number, if two groups have two each."""
    stems = [image_stem(name).rpartition("/")[2] for name in names]
    stems = ["" if _CAMERA.fullmatch(stem) else stem for stem in stems]
    for rule in (_before_condition, _before_number):
        labels = [rule(stem) for stem in stems]
        counts = Counter(label.casefold() for label in labels if label)
        if sum(count > 1 for count in counts.values()) > 1:
            return one_spelling(labels)
    return None


def _before_condition(stem: str) -> str:
    return stem.partition(".")[0] if "." in stem else ""


def _before_number(stem: str) -> str:
    numbered = _NUMBERED.fullmatch(stem)
    return numbered[1] if numbered else stem


def one_spelling(values: Sequence[str]) -> list[str]:
    """Each value as it was first spelled, since `Male` and `male` are one group."""
    spellings: dict[str, str] = {}
    merged = [spellings.setdefault(value.casefold(), value) for value in values]
    for value in dict.fromkeys(values):
        if (first := spellings[value.casefold()]) != value:
            log.warning("%r is taken to mean %r: they differ only in letter case.", value, first)
    return merged


def label_text(value: object) -> str:
    """A label from Python as text. None and NaN, as pandas has them, are blank."""
    if isinstance(value, np.ndarray | np.generic) and value.size == 1:
        value = value.item()
    if value is None or (isinstance(value, float) and np.isnan(value)):
        return ""
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def is_person_heading(heading: str) -> bool:
    return _PERSON_HEADING.fullmatch(heading_key(heading)) is not None


def are_people(groups: Sequence[str], labels: Sequence[str], heading: str) -> bool:
    """Whether the old labels `groups` are people, once the column `heading` gives `labels`.

    They are not if the column names the person, if they are the parts of a split, or if each
    label lies within one of them, so that holding one out would hold out its labels.
    """
    pairs = {(group, label) for group, label in zip(groups, labels, strict=True) if label}
    names = {group.casefold() for group, _ in pairs} - {""}
    return (
        len(names) > 1
        and not is_person_heading(heading)
        and not names & PARTS.keys()
        and len(pairs) > len({label for _, label in pairs})
    )
