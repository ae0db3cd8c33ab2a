"""The one line that says what was read, and what was inferred on the way."""

import logging

from facespace.formats.levels import Levels
from facespace.photos.photo import PhotoSet

log = logging.getLogger(__name__)

GUESSED_FROM_NAMES = "guessed from the file names"


def announce(photos: PhotoSet, *facts: str) -> None:
    """Log the line. It is a warning, which Python shows by default, if it holds a guess."""
    phrases = [*facts, *photos.inferred.values()]
    guessed = "values" in photos.inferred or any(GUESSED_FROM_NAMES in text for text in phrases)
    log.log(logging.WARNING if guessed else logging.INFO, "Read %s.", "; ".join(phrases))


def note_levels(photos: PhotoSet, levels: set[Levels]) -> None:
    """Record the scales of the photos' values. Only a stretched one counts as a guess."""
    for topic, measured in (("values", True), ("scale", False)):
        photos.inferred.pop(topic, None)
        if texts := sorted(str(each) for each in levels - {Levels()} if each.measured == measured):
            photos.inferred[topic] = ", ".join(texts)
