"""Who is in each photo, for held-out tests of a column that is not the person."""

from facespace.photos.labels import folder_labels, is_person_heading, name_labels, split_parts
from facespace.photos.photo import PhotoSet


def people_shown(photos: PhotoSet) -> list[str]:
    """One name for each photo; "" where it counts as a person of its own.

    Labels are the people unless a column about something else gave them. Then folders and file
    names are. Just two labels are groups, such as women and men.
    """
    if any(people := [photo.person for photo in photos]):
        return people
    people = [photo.label for photo in photos]
    folded = [label.casefold() for label in people]
    sources = [
        heading
        for heading, cells in photos.table.items()
        if [cell.casefold() for cell in cells] == folded
    ]
    if any(people) and sources and not any(map(is_person_heading, sources)):
        names = split_parts([photo.name for photo in photos])[0]
        people = folder_labels(names) or name_labels(names) or []
    return people if len(set(people) - {""}) > 2 else [""] * len(photos)
