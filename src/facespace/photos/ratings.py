"""A column of the user's table as one number for each face, with the reliability of its raters."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from facespace.arrays import Floats, Indices
from facespace.errors import FacespaceError
from facespace.formats.headers import heading_key, is_file_heading
from facespace.formats.names import natural_key
from facespace.formats.numbers import as_number, check_commas, is_missing
from facespace.formats.tables import ROW_NAMES, find_column
from facespace.photos.labels import agreed_value, is_person_heading, label_text, one_spelling
from facespace.photos.photo import PhotoSet
from facespace.photos.rater_rows import RATING, is_rater_heading, is_trait_heading
from facespace.phrases import listing

_VALUE_HEADINGS = ("rating", "value", "score", "response", "answer", "judgment", "dv")
# With fewer of the cells filled, raters' own levels do not cancel out of the faces' means.
_NEARLY_COMPLETE = 0.8

# For each face, its (rater, cell) pairs. The rater is "" where the table names none.
_Answers = list[list[tuple[str, str]]]


@dataclass(frozen=True)
class Reliability:
    """How well the faces' mean ratings would agree with those of as many other raters."""

    value: float
    measure: str
    ratings_per_face: float


@dataclass(frozen=True, eq=False)
class Ratings:
    """`values` (n,) are the faces' means, NaN where a face has none.

    A column of two words has them in `ends`, and they count as 0 and 1. `span` is the lowest and
    highest single rating.
    """

    name: str
    values: Floats
    span: tuple[float, float]
    ends: tuple[str, str] | None = None
    reliability: Reliability | None = None


def read_ratings(photos: PhotoSet, names: Iterable[str]) -> list[Ratings]:
    """The named traits of the photos, from their table in any of its layouts."""
    names = list(names)
    found = {name: _answers(photos, name) for name in names}
    unknown = [name for name, answers in found.items() if answers is None]
    unnamed = [heading for heading in photos.headings if heading.endswith(RATING)]
    if len(unknown) == len(unnamed) == 1 and _name_key(unnamed[0]) not in map(heading_key, found):
        found[unknown[0]] = unknown[0], _column(photos, unnamed[0])
    elif unknown:
        find_column(photos.headings, unknown[0], f"The table of {photos.origin}")
    return [_ratings(*each, photos) for name in names if (each := found[name])]


def given_ratings(photos: PhotoSet, name: str, values: Iterable[object]) -> Ratings:
    """A trait from one value for each photo."""
    answers = [[("", label_text(value))] for value in values]
    if len(answers) != len(photos):
        raise FacespaceError(
            f"There are {len(photos)} faces but {len(answers)} values of {name}. Give one each."
        )
    return _ratings(str(name), answers, photos)


def rating_names(photos: PhotoSet) -> list[str]:
    """The traits that the photos' table holds: its columns of numbers, or of two values."""
    names = []
    for heading in photos.headings:
        if _is_no_trait(heading):
            continue
        names += _traits_in(photos, heading) or [heading.removesuffix(RATING)]
    return [name for name in names if _readable(photos, name)]


def describing_columns(photos: PhotoSet, is_taken: Callable[[str], object]) -> dict[str, list[str]]:
    """Names, labels and the user's columns, for a table that goes on with columns of its own.

    A heading that is taken by one of those gets `table_` in front.
    """
    columns = {"file": [photo.name for photo in photos]}
    if any(labels := [photo.label for photo in photos]):
        columns["label"] = labels
    for heading, values in _face_table(photos).items():
        pairs = zip(values, columns.get(heading, ()), strict=False)
        if heading not in columns or any(value not in ("", own) for value, own in pairs):
            columns[f"table_{heading}" if heading in columns or is_taken(heading) else heading] = (
                values
            )
    return columns


def _face_table(photos: PhotoSet) -> dict[str, list[str]]:
    """The user's table with one value for each face: ratings that are repeated are averaged."""
    repeated = {heading for photo in photos for heading in photo.repeated}
    table = {
        heading: cells
        for heading, cells in photos.table.items()
        if heading not in repeated
        or (any(cells) and None not in map(agreed_value, photos.cells(heading)))
    }
    for name in rating_names(photos) if repeated else ():
        if name not in table:
            means = read_ratings(photos, [name])[0].values
            table[name] = ["" if np.isnan(mean) else f"{mean:.8g}" for mean in means]
    return table


def _readable(photos: PhotoSet, name: str) -> bool:
    try:
        read_ratings(photos, [name])
    except FacespaceError:
        return False
    return True


def _is_no_trait(heading: str) -> bool:
    """Whether a column only names faces, raters or traits, or is about the raters."""
    kinds = is_file_heading, is_person_heading, is_rater_heading, is_trait_heading
    about_raters = heading_key(heading).startswith("rater")
    return heading == ROW_NAMES or about_raters or any(is_kind(heading) for is_kind in kinds)


def _name_key(heading: str) -> str:
    return heading_key(heading.removesuffix(RATING))


def _answers(photos: PhotoSet, name: str) -> tuple[str, _Answers] | None:
    """A column, the rows about one trait, or a run of numbered columns, with its own spelling."""
    key, headings = heading_key(name), photos.headings
    for heading in headings:
        for trait in _traits_in(photos, heading):
            if heading_key(trait) == key:
                return trait, _column(photos, heading, trait)
    for heading in sorted(headings, key=lambda heading: heading != name):
        if _name_key(heading) == key:
            return heading.removesuffix(RATING), _column(photos, heading)
    if key == "label":
        return "label", [[("", photo.label)] for photo in photos]
    pattern = re.compile(rf"{re.escape(key)}(r|rater)?\d+")
    if len(numbered := [each for each in headings if pattern.fullmatch(heading_key(each))]) > 1:
        rows = zip(*map(photos.column, numbered), strict=True)
        return name, [list(zip(numbered, row, strict=True)) for row in rows]
    return None


def _beside(photos: PhotoSet, heading: str, headings: Iterable[str]) -> list[Sequence[str]] | None:
    """The cells of the first of these columns that comes from the same table as `heading`."""
    counts = list(map(len, photos.cells(heading)))
    stem = heading.removesuffix(RATING) if heading.endswith(RATING) else ""
    for other in headings:
        if other.startswith(stem) and list(map(len, photos.cells(other))) == counts:
            return list(photos.cells(other))
    return None


def _trait_cells(photos: PhotoSet, heading: str) -> list[Sequence[str]] | None:
    if not (heading.endswith(RATING) or heading_key(heading) in _VALUE_HEADINGS):
        return None
    return _beside(photos, heading, filter(is_trait_heading, photos.headings))


def _traits_in(photos: PhotoSet, heading: str) -> list[str]:
    """The traits whose ratings share this column, where another column tells them apart."""
    cells = dict.fromkeys(cell for own in _trait_cells(photos, heading) or () for cell in own)
    return list({heading_key(cell): cell for cell in reversed(cells) if cell}.values())[::-1]


def _column(photos: PhotoSet, heading: str, trait: str | None = None) -> _Answers:
    cells, traits = photos.cells(heading), _traits_in(photos, heading)
    if trait is None and len(traits) > 1:
        raise FacespaceError(
            f"The column {heading!r} holds ratings of several traits. Name one of them: "
            f"{listing(traits, 20)}."
        )
    raters = _beside(photos, heading, filter(is_rater_heading, photos.headings))
    about = _trait_cells(photos, heading) if trait else None
    wanted = {each for own in about or () for each in set(own)}
    wanted = {each for each in wanted if heading_key(each) == heading_key(trait or "")}
    return [
        [
            (raters[face][at] if raters else "", cell)
            for at, cell in enumerate(own)
            if about is None or about[face][at] in wanted
        ]
        for face, own in enumerate(cells)
    ]


def _ratings(name: str, answers: _Answers, photos: PhotoSet) -> Ratings:
    """The means of each face's cells, which must be numbers or one of two words."""
    first_seen: dict[str, int] = {}
    for face, own in enumerate(answers):
        for _, cell in own:
            first_seen.setdefault(cell, face)
    places = {cell: photos[face].name for cell, face in first_seen.items() if not is_missing(cell)}
    numbers, ends = _numbers(name, places)
    raters: dict[str, int] = defaultdict(lambda: len(raters))
    given = [
        (face, raters[rater], numbers[cell])
        for face, own in enumerate(answers)
        for rater, cell in own
        if cell in numbers
    ]
    faces, by, values = (np.array(column) for column in zip(*given, strict=True))
    counts = np.bincount(faces, minlength=len(answers))
    means = np.bincount(faces, values, len(answers)) / np.where(counts, counts, np.nan)
    span = float(values.min()), float(values.max())
    return Ratings(name, means, span, ends, _reliability(faces, by, values))


def _numbers(
    name: str, places: Mapping[str, str]
) -> tuple[dict[str, float], tuple[str, str] | None]:
    """The value of each distinct cell. `places` names a face that has it."""
    numbers = {cell: value for cell in places if (value := as_number(cell)) is not None}
    if len(numbers) == len(places) and len(set(numbers.values())) > 1:
        # Among small numbers, 3,125 can only have decimals.
        if any(abs(value) >= 100 for cell, value in numbers.items() if "," not in cell):
            check_commas(numbers, f"The column {name!r}")
        return numbers, None
    spelled = one_spelling(list(places))
    words = sorted(set(spelled), key=natural_key)
    if len(words) == 2 and len(numbers) < len(places):
        coded = {cell: float(word == words[1]) for cell, word in zip(places, spelled, strict=True)}
        return coded, (words[0], words[1])
    if odd := [cell for cell in places if cell not in numbers][: len(numbers) and len(words) > 1]:
        raise FacespaceError(
            f"The column {name!r} has {odd[0]!r} for {places[odd[0]]}, which is not a number. "
            "Write a plain number there, or leave the cell empty."
        )
    held = f"holds {'only ' * (len(words) < 3)}{listing(map(repr, words))}" if words else "is empty"
    raise FacespaceError(
        f"The column {name!r} {held}. A trait needs numbers that differ, or exactly two values "
        "such as yes and no."
    )


def _reliability(faces: Indices, raters: Indices, values: Floats) -> Reliability | None:
    """One less the ratio of the error's mean square to that of the faces.

    If nearly every rater saw every face, their own levels are no error: that is Cronbach's alpha.
    """
    faces = np.unique(faces, return_inverse=True)[1]
    counts, rater_count = np.bincount(faces), raters.max() + 1
    filled = len(np.unique(faces * rater_count + raters)) / (len(counts) * rater_count)
    crossed = rater_count > 1 and filled >= _NEARLY_COMPLETE
    means = np.bincount(faces, values) / counts
    errors = values - means[faces]
    if crossed:
        errors -= (np.bincount(raters, errors) / np.bincount(raters))[raters]
    freedom = len(values) - len(counts) - (rater_count - 1) * crossed
    between = counts @ (means - values.mean()) ** 2 / max(len(counts) - 1, 1)
    # Cells that only repeat a fact, such as an age in every row, are not ratings.
    if freedom < 1 or between == 0 or np.allclose(values, means[faces]):
        return None
    value = float(1 - errors @ errors / freedom / between)
    return Reliability(value, "Cronbach's alpha" if crossed else "ICC(1,k)", float(counts.mean()))
