"""Input for a step that moves no pixel: it may keep transparency, and do without landmarks."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from PIL import Image

from facespace.arrays import Pixels
from facespace.errors import FacespaceError
from facespace.faces.faceset import FaceSet
from facespace.faces.inputs import Faces, as_photos
from facespace.formats.names import suffix_of
from facespace.landmarks.formats.record import Landmarks
from facespace.photos.photo import Photo, StackImage
from facespace.stimuli.inputs import as_stimuli
from facespace.stimuli.results import Drawn, Recipe, Stimuli, Stimulus


def as_pictures(faces: Faces, *, landmarks: bool) -> Stimuli:
    """Like `as_stimuli`, but PNG files stay transparent. Landmarks are sought only if wanted."""
    parts = faces if isinstance(faces, list | tuple) else [faces]
    if isinstance(faces, Stimuli) and not landmarks:
        return faces
    if any(isinstance(part, Stimulus | Stimuli | FaceSet) for part in parts):
        return as_stimuli(faces)
    photos = as_photos(faces)
    if landmarks:
        opened = as_stimuli(photos)
    else:
        recipes = [recipe for _, recipe in photos.read_each(lambda p: _plain(p, photos.skip_bad))]
        opened = Stimuli(recipes, photos.files, photos.skipped)
    if not opened:
        raise FacespaceError("There are no pictures to work on. Give at least one.")
    named = {photo.name: photo for photo in photos}
    if len(named) < len(photos):
        return opened
    return opened.holding(_transparent(each, named[each.name]) for each in opened.recipes)


def _plain(photo: Photo, check: bool) -> Recipe:
    if check:
        photo.read_reduced(1)
    step = {"step": "read", "photo": str(photo.source)}
    points = photo.landmarks or Landmarks(np.zeros((0, 2)))
    return Recipe(photo.name, points, photo.size, lambda: Drawn(photo.read()), (step,), photo.row)


def _transparent(recipe: Recipe, photo: Photo) -> Recipe:
    def draw() -> Drawn:
        pixels = _with_alpha(photo)
        return recipe.draw() if pixels is None else Drawn(pixels)

    return replace(recipe, draw=draw)


def _with_alpha(photo: Photo) -> Pixels | None:
    """The pixels of a transparent PNG file, unless they must be converted or turned."""
    if isinstance(photo.source, StackImage) or suffix_of(photo.name) != ".png":
        return None
    # A damaged file is left to the usual reading, which names it.
    with photo.source.open() as file, Image.open(file) as image, suppress(OSError):
        plain = not {"icc_profile", "exif"} & image.info.keys()
        if plain and image.mode in ("LA", "RGBA") and np.asarray(image)[..., -1].min() < 255:
            return np.asarray(image)
    return None
