"""Whatever a stimulus function is given, as faces with complete landmarks of one scheme."""

from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from facespace.errors import FacespaceError
from facespace.faces.faceset import FaceSet
from facespace.faces.inputs import Faces, as_photos
from facespace.landmarks.formats.record import Landmarks
from facespace.landmarks.missing import fill_missing
from facespace.photos.locating import NoFaceError, locate
from facespace.photos.photo import Photo, PhotoSet
from facespace.phrases import listing
from facespace.stimuli.results import Drawn, Recipe, Stimuli, Stimulus

_FEWEST_POINTS = 3


def as_stimuli(faces: Faces) -> Stimuli:
    """The faces, with landmarks found and filled in where needed. No image is kept in memory."""
    return completed(open_stimuli(faces))[0]


def open_stimuli(faces: Faces) -> Stimuli:
    """The faces, with their landmarks as given or found."""
    opened = _opened(faces)
    if not opened:
        reasons = listing((reason for _, reason in opened.skipped), 1)
        raise FacespaceError(f"There are no faces to work on. {reasons or 'Give at least one.'}")
    return opened


def completed(*sets: Stimuli) -> list[Stimuli]:
    """The sets with their missing points filled in, if they all have the same scheme."""
    recipes = [recipe for each in sets for recipe in each.recipes]
    examples = {f"{len(recipe.points)} points": recipe.name for recipe in recipes}
    if len(examples) == 1:
        examples = {str(each.scheme): each.names[0] for each in sets}
    if len(examples) > 1:
        shown = listing(f"{name} has {scheme}" for scheme, name in examples.items())
        raise FacespaceError(
            f"The faces differ in their landmarks: {shown}. Give them all files of one "
            "scheme, or have every face's points found with --landmarks auto."
        )
    shapes = iter(fill_missing(np.array([recipe.points for recipe in recipes])))
    return [
        each.holding(
            replace(one, landmarks=one.landmarks.moved(next(shapes))) for one in each.recipes
        )
        for each in sets
    ]


def _opened(faces: Faces) -> Stimuli:
    match faces:
        case Stimuli():
            marked = all(len(recipe.points) for recipe in faces.recipes)
            return faces if marked else _stored(faces.photos)
        case Stimulus():
            return _opened(Stimuli([faces.recipe()], faces.inputs))
        case FaceSet():
            return _prepared(faces)
        case list() | tuple() if any(isinstance(x, Stimulus | Stimuli | FaceSet) for x in faces):
            return reduce(add, map(_opened, faces))
    return _stored(as_photos(faces))


def _stored(photos: PhotoSet) -> Stimuli:
    """Photos at their own size and color."""

    def recipe(photo: Photo) -> Recipe:
        if photos.skip_bad:
            # A damaged image must drop out before its landmarks count toward anything.
            photo.read_reduced(1)
        photo.check_landmarks()
        origin = "found" if photo.landmarks is None else "given"
        step = {"step": "read", "photo": str(photo.source), "landmarks": origin}
        landmarks = _usable(locate(photo), photo)
        row = _row(photo)
        return Recipe(photo.name, landmarks, photo.size, lambda: Drawn(photo.read()), (step,), row)

    recipes = [found for _, found in photos.read_each(recipe, "Reading landmarks")]
    return Stimuli(recipes, photos.files, photos.skipped)


def _prepared(faces: FaceSet) -> Stimuli:
    """The prepared images of a set, not the photos behind them."""
    photos = faces.photos.holding(faces.photos)

    def recipe(index: int, photo: Photo) -> Recipe:
        points = faces.landmarks[index]
        landmarks = _usable(replace(photo.landmarks or Landmarks(points), points=points), photo)
        step = {
            "step": "read",
            "photo": str(photo.source),
            "landmarks": "given" if faces.has_given_landmarks else "found",
            "preparation": str(faces.preparation),
        }
        size, row = faces.preparation.size, _row(photo)
        return Recipe(
            photo.name, landmarks, size, lambda: Drawn(faces[index].images[0]), (step,), row
        )

    recipes = []
    for index, photo in enumerate(photos):
        if np.isnan(faces.landmarks[index]).all():
            photos.leave_out(photo, str(NoFaceError.about(photo)))
        else:
            recipes.append(recipe(index, photo))
    return Stimuli(recipes, photos.files, photos.skipped)


def _row(photo: Photo) -> dict[str, str]:
    return {"label": photo.label, **photo.row}


def _usable(landmarks: Landmarks, photo: Photo) -> Landmarks:
    present = landmarks.points[~np.isnan(landmarks.points[:, 0])]
    if len(present) < _FEWEST_POINTS or np.linalg.matrix_rank(present - present[0]) < 2:
        raise FacespaceError(
            f"The landmarks of {photo.source} enclose no face. Give at least {_FEWEST_POINTS} that "
            "are not on one line, or have them found with --landmarks auto."
        )
    return landmarks
