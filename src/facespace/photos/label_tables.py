"""Join a table to photos by name, and take labels and people from its columns."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from facespace.errors import FacespaceError
from facespace.formats.tables import Table, find_column, heading_key, is_file_heading, read_table
from facespace.photos.labels import PARTS, are_people, is_person_heading
from facespace.photos.name_matching import Match, NameMatcher
from facespace.photos.photo import PhotoSet
from facespace.phrases import listing

log = logging.getLogger(__name__)

_LABEL_HEADINGS = ("label", "labels", "class", "gnd", "y", "target")
_TRIED_ROWS = 200
_GROUP_RANK = (99, 0)


def join_table(photos: PhotoSet, path: Path, column: str | None) -> PhotoSet:
    """The photos with their rows, labeled by `column` or by the one that evidently is the label."""
    table = read_table(path)
    finder = _RowFinder(photos)
    key = _key_column(table, finder)
    if table.has_header and finder.images(table.columns[key]):
        table = table.without_header()
    rows = _rows_by_photo(photos, table, key, finder)
    joined = photos.holding(
        replace(photo, row={**photo.row, **dict(zip(table.columns, rows[index], strict=True))})
        if index in rows
        else photo
        for index, photo in enumerate(photos)
    )
    joined.other_files.append(path)
    heading = label_heading(table, key, column)
    return joined if heading is None else relabel(joined, heading)


def label_heading(table: Table, key: int, column: str | None) -> str | None:
    """The column that holds the labels, where one is named or evident."""
    if column is not None:
        return find_column(table.columns, column, table.name)
    others = [
        heading
        for place, heading in enumerate(table.columns)
        if place != key and not _is_bookkeeping(table, place)
    ]
    if len(others) > 1 and (evident := evident_label(others)) is None:
        log.warning(
            "No column of %s is the label. To label the faces by one, give %s:COLUMN with one of "
            "%s.",
            *(table.name, table.name, listing(others, 20)),
        )
    return evident if len(others) > 1 else next(iter(others), None)


def evident_label(headings: Iterable[str]) -> str | None:
    """The heading that is named as labels or people usually are."""
    keyed = {heading_key(heading): heading for heading in headings}
    named = [keyed[name] for name in _LABEL_HEADINGS if name in keyed]
    people = sorted(filter(is_person_heading, keyed.values()), key=is_file_heading)
    return next(iter(named + people), None)


def relabel(photos: PhotoSet, heading: str) -> PhotoSet:
    """The photos labeled by a column. Earlier labels that name people are kept as the people."""
    labels = photos.column(heading)
    people = [photo.person or photo.label for photo in photos]
    if not are_people(people, labels, heading):
        people = [""] * len(photos)
    return photos.holding(
        replace(photo, label=label, person=person)
        for photo, label, person in zip(photos, labels, people, strict=True)
    )


def with_people(photos: PhotoSet, heading: str) -> PhotoSet:
    """The photos with a column saying who is in each."""
    people = photos.column(heading)
    if people == [photo.label for photo in photos]:
        people = [""] * len(photos)
    return photos.holding(
        replace(photo, person=person) for photo, person in zip(photos, people, strict=True)
    )


def _is_bookkeeping(table: Table, place: int) -> bool:
    """Whether a column holds only the parts of a split, nothing, or row numbers with no heading."""
    values = {row[place].casefold() for row in table.rows}
    unnamed_first = place == 0 and table.has_header and table.columns[0] == "1"
    return values <= {*PARTS, ""} or (unnamed_first and all(map(str.isdecimal, values)))


class _RowFinder:
    """Finds the one image that a cell names, or all the images of the person that it names."""

    def __init__(self, photos: PhotoSet) -> None:
        self._matcher = NameMatcher(photos)
        self._groups: dict[str, list[int]] = defaultdict(list)
        for index, photo in enumerate(photos):
            if photo.label:
                self._groups[photo.label.casefold()].append(index)

    def images(self, cell: str) -> Match | None:
        match = self._matcher.match(cell)
        if match and len(match.indices) == 1:
            return match
        group = self._groups.get(cell.casefold())
        return Match(_GROUP_RANK, group) if group else None


def _key_column(table: Table, finder: _RowFinder) -> int:
    """The column that names the most images, and names them most exactly."""

    def fit(place: int, rows: list[list[str]]) -> tuple[int, bool, float]:
        cells = {row[place] for row in rows}
        matches = [match for cell in cells if (match := finder.images(cell))]
        closeness = -sum(match.rank[0] for match in matches) / max(1, len(matches))
        named = is_file_heading(table.columns[place])
        return len(matches), named, closeness

    def preference(place: int, rows: list[list[str]]) -> tuple[object, ...]:
        count, named, closeness = fit(place, rows)
        # Ages or row numbers can fit numbered images by chance; a heading or a full name does not.
        return count > 0, named and closeness > -_GROUP_RANK[0], count and closeness >= -1, count

    for rows in (table.rows[:: max(1, len(table.rows) // _TRIED_ROWS)], table.rows):
        best = max(range(len(table.columns)), key=lambda place: preference(place, rows))
        if fit(best, rows)[0]:
            return best
    raise FacespaceError(
        f"No column of {table.name} names the images (its first row: "
        f"{listing((table.rows or [table.columns])[0])}). Add a column with their file names, "
        "including the folder where names repeat."
    )


def _rows_by_photo(
    photos: PhotoSet, table: Table, key: int, finder: _RowFinder
) -> dict[int, list[str]]:
    claims: dict[int, list[tuple[tuple[int, int], list[str]]]] = defaultdict(list)
    for row in table.rows:
        match = finder.images(row[key])
        for index in match.indices if match else ():
            claims[index].append((match.rank if match else _GROUP_RANK, row))
    chosen = {}
    for index, candidates in claims.items():
        best, chosen[index] = min(candidates)
        for rank, row in candidates:
            if rank == best and row != chosen[index]:
                raise FacespaceError(
                    f"{table.name} has two different rows for {photos[index].name}: "
                    f"[{listing(chosen[index])}] and [{listing(row)}]. Keep one."
                )
    used = {tuple(row) for row in chosen.values()}
    if unmatched := [row[key] or listing(row) for row in table.rows if tuple(row) not in used]:
        log.warning(
            "Rows of %s that fit no single image (%d): %s",
            *(table.name, len(unmatched), listing(unmatched, 10)),
        )
    if rowless := [photo.name for index, photo in enumerate(photos) if index not in chosen]:
        log.warning(
            "Images with no row in %s (%d): %s", table.name, len(rowless), listing(rowless, 10)
        )
    return chosen
