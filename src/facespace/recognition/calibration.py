"""Choose the distance within which a face is named, and test the gallery on itself."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from facespace.arrays import Floats, Indices, evenly_spaced
from facespace.errors import FacespaceError
from facespace.parallel import map_threads, serial_blas

if TYPE_CHECKING:
    from facespace.recognition.gallery import Gallery
    from facespace.recognition.matcher import Matcher

DEFAULT_FALSE_ACCEPT = 0.01
_LEAST_FALSE_ACCEPT, _MOST_FALSE_ACCEPT = 1e-6, 0.5
# A large gallery is sampled: enough strangers to see ten pass, and no fewer than these.
_STRANGER_TRIALS = 1000
_KNOWN_TRIALS = 300
# The spread seen in a gallery is pooled with a usual one, which counts as this many people.
_USUAL_SPREAD_PEOPLE = 30


@dataclass(frozen=True)
class Calibration:
    """The `threshold` (None with one person) and the self-test behind it.

    Strangers are enrolled photos with their whole person held out. Known faces are photos held
    out one at a time. `most_alike` are the two people who come nearest each other, at
    `least_distance`.
    """

    false_accept: float
    threshold: float | None = None
    stranger_trials: int = 0
    strangers_named: int = 0
    known_trials: int = 0
    known_named: int = 0
    known_misnamed: int = 0
    most_alike: tuple[str, ...] = ()
    least_distance: float = 1.0

    @property
    def verifiable_rate(self) -> float:
        """The lowest false-accept rate that so many trials can show."""
        return 1 / (self.stranger_trials + 1)


def check_rate(false_accept: float) -> None:
    if not _LEAST_FALSE_ACCEPT <= false_accept <= _MOST_FALSE_ACCEPT:
        raise FacespaceError(
            f"The false-accept rate is {false_accept:g}, and must be from {_LEAST_FALSE_ACCEPT:f} "
            f"to {_MOST_FALSE_ACCEPT}. For one stranger in a hundred, give 0.01."
        )


def calibrate(gallery: "Gallery", matcher: "Matcher", false_accept: float) -> Calibration:
    """Hold out each person to see how near strangers come, then each photo to test the result."""
    codes, people = matcher.codes, list(dict.fromkeys(gallery.labels))
    usable = np.setdiff1d(np.arange(len(codes)), gallery.contested())
    if len(set(codes[usable])) < 2:
        return Calibration(false_accept)

    strangers = usable[evenly_spaced(len(usable), max(_STRANGER_TRIALS, round(10 / false_accept)))]
    groups = np.split(strangers, np.flatnonzero(np.diff(codes[strangers])) + 1)
    whole_people = [(group, np.flatnonzero(codes == codes[group[0]])) for group in groups]
    mistaken, distances = _nearest_people(gallery, matcher, whole_people, "Calibrating")
    threshold = choose_threshold(distances, false_accept, len(people), len(codes) / len(people))
    worst = distances.argmin()

    repeated = usable[np.bincount(codes)[codes[usable]] > 1]
    known = repeated[evenly_spaced(len(repeated), _KNOWN_TRIALS)]
    single_photos = [(photo, photo) for photo in known[:, None]]
    nearest, known_distances = _nearest_people(gallery, matcher, single_photos, "Testing")
    named = known_distances < threshold
    return Calibration(
        false_accept,
        threshold,
        stranger_trials=len(distances),
        strangers_named=int((distances < threshold).sum()),
        known_trials=len(known),
        known_named=int((nearest == codes[known])[named].sum()),
        known_misnamed=int((nearest != codes[known])[named].sum()),
        most_alike=tuple(
            people[code] for code in sorted([codes[strangers[worst]], mistaken[worst]])
        ),
        least_distance=float(distances[worst]),
    )


def choose_threshold(distances: Floats, rate: float, people: int, photos_each: float) -> float:
    """The stricter of two thresholds for these strangers' distances to their nearest person.

    One is the floor(rate (n + 1))-th smallest distance. It alone lets in too many, because one
    person's photos are not independent trials, and says nothing of rates below 1 / (n + 1). The
    other is the quantile of a Gumbel distribution, the usual law of the nearest of many.
    """
    observed = np.sort(distances)[max(math.floor(rate * (len(distances) + 1)), 1) - 1]
    # These two were measured on several sets. With few photos of each person distances vary more;
    # with few people, holding one out leaves a gallery that strangers come less near.
    usual_spread = 0.022 + 0.05 / math.sqrt(photos_each)
    optimism = (0.1 + 0.06 / photos_each) / (people - 1) ** 2
    variance = np.average(
        [distances.var(ddof=1), usual_spread**2], weights=[people - 1, _USUAL_SPREAD_PEOPLE]
    )
    deviations = -(np.euler_gamma + math.log(-math.log1p(-rate))) * math.sqrt(6) / math.pi
    fitted = distances.mean() - optimism - deviations * math.sqrt(variance)
    return float(min(observed, fitted))


def _nearest_people(
    gallery: "Gallery", matcher: "Matcher", trials: Sequence[tuple[Indices, Indices]], task: str
) -> tuple[Indices, Floats]:
    """Each tried photo's nearest person and their distance. A trial is (tried, held out)."""

    def attempt(trial: tuple[Indices, Indices]) -> Floats:
        return 1 - matcher.similarities(gallery.crops[trial[0]], without=trial[1])

    with serial_blas:
        rows = list(map_threads(attempt, trials, task))
    distances = np.vstack(rows) if rows else np.empty((0, 1))
    return distances.argmin(axis=1), distances.min(axis=1)
