"""Enroll people, and name the faces in photos or say that they are unknown."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from facespace.errors import FacespaceError
from facespace.faces.alignment import Align
from facespace.faces.inputs import Faces, as_photos
from facespace.faces.preparation import Preparation
from facespace.formats.container import Stored
from facespace.parallel import serial_blas
from facespace.photos.photo import Photo
from facespace.phrases import counted, listing
from facespace.recognition.calibration import (
    DEFAULT_FALSE_ACCEPT,
    Calibration,
    calibrate,
    check_rate,
)
from facespace.recognition.crops import crop_all
from facespace.recognition.gallery import EnrolledPhoto, Gallery, as_typed
from facespace.recognition.identification import Candidate, Identification
from facespace.recognition.matcher import GRADIENT_EXPERTS, Expert, Matcher, describe
from facespace.recognition.probes import Probe, probes_in
from facespace.recognition.self_test import self_test

_SHOWN_PEOPLE = 40
# No texture comes near this similarity to an enrolled person.
_SURELY_A_FACE = 0.4


@dataclass(frozen=True, eq=False)
class Recognizer:
    """Enrolled people. It never changes: `enroll` and `forget` return a new one.

    Attributes
    ----------
    preparation : Preparation
        The frame that faces are put in.
    gallery : Gallery
        The label, name and small crop of each enrolled photo.
    calibration : Calibration
        The threshold, and the self-test behind it.

    Examples
    --------
    >>> train, test = fs.sample()[:30].split("first:8")
    >>> recognizer = fs.enroll(train)
    >>> recognizer.forget("s3").people
    {'s1': 8, 's2': 8}
    """

    preparation: Preparation
    gallery: Gallery
    matcher: Matcher
    calibration: Calibration

    @cached_property
    def people(self) -> Mapping[str, int]:
        """Each enrolled label, with its number of photos."""
        return dict(Counter(self.gallery.labels))

    @property
    def threshold(self) -> float | None:
        """A face nearer than this is named. None until two people are enrolled."""
        return self.calibration.threshold

    def identify(self, photo: Faces, *, top: int = 3, closed_set: bool = False) -> Identification:
        """Say who the large central face of one photo is.

        Parameters
        ----------
        photo : faces
            One photo: a path, a gray or RGB array from 0 to 255, or a set of one.
        top : int
            How many candidates to list.
        closed_set : bool
            Give every face the nearest person's name, however far away.

        Returns
        -------
        Identification
            The answer. Its `others` hold the photo's other faces.
        """
        photos = as_photos(photo)
        if len(photos) != 1:
            raise FacespaceError(
                f"identify takes one photo, but {photos.origin} holds {len(photos)}. "
                "Use identify_all."
            )
        with serial_blas:
            main, *others = self._answers(photos[0], _checked_top(top), closed_set)
        return replace(main, others=tuple(others)) if others else main

    def identify_all(
        self, photos: Faces, *, top: int = 3, closed_set: bool = False, align: Align = "auto"
    ) -> list[Identification]:
        """Say who every face in some photos is.

        Parameters
        ----------
        photos : faces
            A path, a list of paths, a `PhotoSet`, a `FaceSet`, stimuli or an array.
        top : int
            How many candidates to list.
        closed_set : bool
            Give every face the nearest person's name, however far away.
        align : "auto", "always" or "never"
            "never" takes each photo as a crop, and "always" searches each for faces.

        Returns
        -------
        list of Identification
            An answer for every face, and one for each photo that has none.
        """
        top, photos = _checked_top(top), as_photos(photos)
        answered = photos.read_each(
            lambda photo: self._answers(photo, top, closed_set, align), "Identifying"
        )
        # For one photo, finding BLAS in order to limit it would take longer than the work.
        with serial_blas if len(photos) > 1 else nullcontext():
            return [answer for _, answers in answered for answer in answers]

    def enroll(
        self, faces: Faces, *, label: str | None = None, false_accept: float | None = None
    ) -> Recognizer:
        """This recognizer with more photos or people, as `facespace.enroll` takes them."""
        from facespace.recognition.enrollment import entries_of, prepared_like

        rate = self.calibration.false_accept if false_accept is None else false_accept
        check_rate(rate)
        added = entries_of(prepared_like(faces, self.preparation), label)
        return _fit(self.preparation, self.gallery.entries() + added, rate)

    def forget(self, label: str) -> Recognizer:
        """This recognizer as it would be had the person never been enrolled."""
        label = as_typed(str(label))
        if label not in self.people:
            raise FacespaceError(
                f"Nobody is enrolled as {label!r}. The labels are {listing(self.people, 10)}."
            )
        if len(self.people) == 1:
            raise FacespaceError(f"{label} is the only person enrolled. Discard the recognizer.")
        kept = [entry for entry in self.gallery.entries() if entry.label != label]
        return _fit(self.preparation, kept, self.calibration.false_accept)

    def with_false_accept(self, rate: float) -> Recognizer:
        """This recognizer with its threshold set for another share of strangers."""
        check_rate(rate)
        return replace(self, calibration=calibrate(self.gallery, self.matcher, rate))

    def _answers(
        self, photo: Photo, top: int, closed_set: bool, align: Align = "auto"
    ) -> list[Identification]:
        probes = probes_in(photo, self.preparation, align)
        answers = [self._answer(photo.name, probe, top, closed_set) for probe in probes]
        return answers or [Identification(photo.name, "no face")]

    def _answer(self, file: str, probe: Probe, top: int, closed_set: bool) -> Identification:
        crops = crop_all(probe.views, self.preparation)
        people, photos = (views.max(axis=0) for views in self.matcher.compare(crops))
        # The cheapest evidence comes first; the detector costs several times the rest.
        surely = people.max() > _SURELY_A_FACE
        if not (surely or self.matcher.looks_typical(crops[0]) or probe.shows_face()):
            return Identification(file, "no face")
        candidates = []
        for person in np.argsort(-people, kind="stable")[:top]:
            nearest = np.where(self.matcher.codes == person, photos, -np.inf).argmax()
            label, name = self.gallery.labels[nearest], self.gallery.names[nearest]
            candidates.append(Candidate(label, float(1 - people[person]), name))
        near = self.threshold is not None and candidates[0].distance < self.threshold
        if near or closed_set:
            return Identification(file, "named", candidates[0].label, tuple(candidates), probe.box)
        return Identification(file, "unknown", None, tuple(candidates), probe.box)

    def summary(self) -> dict[str, Any]:
        """Who is enrolled and how the self-test went, as plain data."""
        return {
            "kind": "recognizer",
            "preparation": str(self.preparation),
            "count": len(self.gallery.labels),
            "labels": dict(self.people),
            **asdict(self.calibration),
            "self_test": self_test(self.calibration, self.people),
        }

    def describe(self) -> str:
        """Who is enrolled and how the self-test went, in words."""
        enrolled = [f"  {label}: {photos}" for label, photos in self.people.items()]
        return "\n".join([self.headline(), "Photos of each:", *enrolled, self.self_test()])

    def headline(self) -> str:
        people, photos = len(self.people), len(self.gallery.labels)
        return (
            f"A recognizer of {people:,} {'person' if people == 1 else 'people'} from "
            f"{counted(photos, 'photo')} ({self.preparation})."
        )

    def self_test(self) -> str:
        """How often these people will be named, how often a stranger, and what would help."""
        return "\n".join(self_test(self.calibration, self.people))

    def __repr__(self) -> str:
        threshold = "none yet" if self.threshold is None else f"{self.threshold:.3f}"
        sizes = f"people: {len(self.people)}, photos: {len(self.gallery.labels)}"
        return f"Recognizer({sizes}, threshold: {threshold})"

    def _repr_html_(self) -> str:
        from facespace.imaging.montage import montage
        from facespace.notebook import html_image

        labels = list(self.people)[:_SHOWN_PEOPLE]
        crops = [self.gallery.crops[self.gallery.labels.index(label)] for label in labels]
        doubled = [crop.repeat(2, axis=0).repeat(2, axis=1) for crop in crops]
        picture = montage(doubled, columns=min(8, len(crops)), captions=labels)
        return html_image(picture, f"{self.headline()} {self.self_test()}")

    def to_stored(self) -> Stored:
        settings = {
            "preparation": self.preparation.to_settings(),
            "labels": self.gallery.labels,
            "names": self.gallery.names,
            "experts": [expert.to_settings() for expert in self.matcher.experts],
            "calibration": asdict(self.calibration),
        }
        arrays = {"crops": self.gallery.crops, **self.matcher.to_arrays()}
        return Stored("recognizer", settings, arrays)

    @classmethod
    def from_stored(cls, stored: Stored) -> Recognizer:
        settings = stored.settings
        experts = list(map(Expert.from_settings, settings.get("experts", ())))
        test = Calibration(**settings["calibration"])
        return cls(
            Preparation.from_settings(settings["preparation"]),
            Gallery(tuple(settings["labels"]), tuple(settings["names"]), stored.arrays["crops"]),
            Matcher.from_arrays(stored.arrays, experts or GRADIENT_EXPERTS),
            replace(test, most_alike=tuple(test.most_alike)),
        )


def enroll(
    faces: Faces, *, label: str | None = None, false_accept: float = DEFAULT_FALSE_ACCEPT
) -> Recognizer:
    """Make a recognizer of the people in some photos.

    Parameters
    ----------
    faces : faces
        A path, a list of paths, a `PhotoSet`, a `FaceSet`, stimuli or an array. Their labels name
        the people.
    label : str, optional
        Every photo shows this one person.
    false_accept : float
        The share of strangers that may get a name.

    Returns
    -------
    Recognizer
        Save it with `save`.

    Examples
    --------
    >>> train, test = fs.sample()[:30].split("first:8")
    >>> recognizer = fs.enroll(train)
    >>> recognizer.identify(test[2]).label
    's2'
    """
    from facespace.recognition.enrollment import entries_of, prepared_like

    check_rate(false_accept)
    prepared = prepared_like(faces, None)
    return _fit(prepared.preparation, entries_of(prepared, label), false_accept)


def _checked_top(top: int) -> int:
    if top < 1:
        raise FacespaceError(f"--top is {top}. Ask for at least 1 candidate.")
    return top


def _fit(preparation: Preparation, entries: list[EnrolledPhoto], false_accept: float) -> Recognizer:
    from facespace.linear.fisher import label_codes
    from facespace.recognition.enrollment import frame_of

    gallery = Gallery.of(entries)
    matcher = Matcher.fit(describe(gallery.crops), label_codes(gallery.labels))
    calibration = calibrate(gallery, matcher, false_accept)
    return Recognizer(frame_of(gallery, preparation), gallery, matcher, calibration)
