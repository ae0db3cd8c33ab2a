"""Tables of ratings with a row for each rater and a column for each face."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import PurePath

from facespace.errors import FacespaceError
from facespace.formats.headers import heading_key, names_an_image
from facespace.formats.numbers import as_number
from facespace.formats.tables import Table
from facespace.phrases import counted, listing

# Such a table has no headings for these, so they go by the file's name and these endings.
RATER, TRAIT, RATING = " (rater)", " (trait)", " (rating)"
_FEWEST_FACES = 3
_SUMMARIES = {"mean", "means", "average", "avg", "median", "sd", "stdev", "std", "sum", "total"}
_RATER = re.compile(
    r"(rater|judge|observer|participant|subject|respondent|worker|user|annotator|pp)"
    r"(id|nr|no|number|code)?|responseid"
)
_TRAIT_HEADINGS = ("trait", "attribute", "dimension", "question", "scale", "variable")
_WITH_TRAIT = (
    re.compile(r"(?P<face>.+?)[-_. ](?P<trait>[^\W\d_]+)"),
    re.compile(r"(?P<trait>[^\W\d_]+)[-_. ](?P<face>.+)"),
)


def is_rater_heading(heading: str) -> bool:
    return heading.endswith(RATER) or _RATER.fullmatch(heading_key(heading)) is not None


def is_trait_heading(heading: str) -> bool:
    """Whether a column says which trait each row is about."""
    return heading.endswith(TRAIT) or heading_key(heading) in _TRAIT_HEADINGS


def one_row_per_rating(table: Table, image_of: Callable[[str], int | None]) -> Table:
    """The table with a row for each rating, if its headings name the images; else as it is.

    `image_of` gives the number of the one image that a text names.
    """
    headings, *rows = table.without_header().rows
    image_of = cache(image_of)
    faces = _faces(headings, image_of, whole=True)
    if len({image_of(name) for name, _ in faces.values()}) < len(faces):
        faces = _faces(headings, image_of, whole=False) or faces
    rated = Counter((image_of(name), trait) for name, trait in faces.values())
    count = len({image for image, _ in rated})
    if count < _FEWEST_FACES or not (rows or count > len(headings) / 2):
        return table
    # Numbered headings can look like numbered images. Then a column names more of them.
    for place, heading in enumerate(headings):
        cells = set() if is_rater_heading(heading) else {row[place] for row in rows}
        named = {image_of(cell) for cell in cells} - {None}
        if len(named) >= count + (place in faces) and 2 * len(named) > len(cells):
            return table
    if twice := [headings[at] for at, (n, t) in faces.items() if rated[image_of(n), t] > 1]:
        raise FacespaceError(
            f"In {table.name}, the columns {listing(twice)} name an image more than once. Keep "
            "one column for each image, or add the trait to each heading, as in 001_dominance."
        )
    others = [place for place in range(len(headings)) if place not in faces]
    rater = [place for place in others if is_rater_heading(headings[place])]
    # One of the other columns may say which trait a row is about.
    kept = [place for place in others if is_trait_heading(headings[place])]
    answers = _of_raters(rows, list(faces), others)
    if not answers:
        raise FacespaceError(
            f"{table.name} names the images, but has no rows of ratings. Add them."
        )
    ratings = [
        [name, row[rater[0]] if rater else str(number), row[kept[0]] if kept else trait, row[place]]
        for number, row in enumerate(answers, 1)
        for place, (name, trait) in faces.items()
    ]
    notes = [f"a row for each of {counted(len(answers), 'rater')} and a column for each face"]
    if len(answers) < len(rows):
        notes.append(f"{counted(len(rows) - len(answers), 'row')} of questions or means left out")
    columns = ["file", *(PurePath(table.name).stem + ending for ending in (RATER, TRAIT, RATING))]
    return Table(table.name, columns, ratings, True, columns, (*table.notes, *notes))


def _faces(
    headings: list[str], image_of: Callable[[str], int | None], whole: bool
) -> dict[int, tuple[str, str]]:
    """By column, the part of its heading that names an image, and the trait if it names one."""

    def readings(heading: str) -> Iterator[tuple[str, str]]:
        if whole:
            yield heading, ""
        for pattern in () if names_an_image(heading) else _WITH_TRAIT:
            if parts := pattern.fullmatch(heading):
                yield parts["face"], parts["trait"]

    found = {}
    for place, heading in enumerate(headings):
        # R puts an X in front of a heading that starts with a digit.
        forms = *readings(heading), *readings(re.sub(r"^[Xx](?=\d)", "", heading))
        if face := next((form for form in forms if image_of(form[0]) is not None), None):
            found[place] = face
    return found


def _of_raters(rows: list[list[str]], faces: list[int], others: list[int]) -> list[list[str]]:
    """The rows without a survey's question texts above them, and without means below them."""

    def has_numbers(row: list[str]) -> bool:
        return any(as_number(row[place]) is not None for place in faces)

    first = next((at for at, row in enumerate(rows[:3]) if has_numbers(row)), 0)
    return [
        row
        for row in rows[first:]
        if not any(heading_key(row[place]).rstrip(":") in _SUMMARIES for place in others[:1])
    ]
