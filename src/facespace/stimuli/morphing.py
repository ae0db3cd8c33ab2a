"""Blend one face into another in even steps."""

from __future__ import annotations

import logging
from functools import partial

import numpy as np

from facespace.arrays import Points
from facespace.errors import FacespaceError
from facespace.faces.inputs import Faces
from facespace.formats.images import with_color
from facespace.imaging.warp import Warper
from facespace.landmarks.masks import face_mask
from facespace.phrases import listing
from facespace.stimuli.alignment import Alignment, fit
from facespace.stimuli.blending import Blend
from facespace.stimuli.framing import moved
from facespace.stimuli.inputs import completed, open_stimuli
from facespace.stimuli.reshaping import check_folds, reshape, warper_between
from facespace.stimuli.results import Drawn, Recipe, Stimuli

log = logging.getLogger(__name__)

STEPS = 11
MOST_STEPS = 1001


def morph(
    first: Faces,
    second: Faces,
    steps: int = STEPS,
    *,
    align: Alignment | None = None,
    match_contrast: bool = False,
) -> Stimuli:
    """Blend one face into another in even steps.

    Parameters
    ----------
    first, second : faces
        One face each.
    steps : int
        The number of pictures, with both ends.
    align : "procrustes", "pupils" or (i, j), optional
        Lay shapes over each other by all points, by the pupils, or by two points counted from 0.
        The second face is then first laid over the first, as it is if their sizes differ.
    match_contrast : bool
        Keep the middle steps from looking smoother than the ends.

    Returns
    -------
    Stimuli
        The steps. The first and the last are the two faces themselves.

    Notes
    -----
    At the share :math:`t`, both faces are warped to the shape :math:`(1 - t) s_1 + t s_2`,
    and their colors are mixed in the same proportions.

    Examples
    --------
    >>> faces = fs.sample()[0:40:10]
    >>> len(fs.morph(faces[0], faces[1], steps=5))
    5
    """
    if not 2 <= steps <= MOST_STEPS:
        raise FacespaceError(
            f"A morph cannot have {steps} steps. Give 2 to {MOST_STEPS}; both ends count."
        )
    sets = completed(_single(first), _single(second))
    start, end = (each[0].recipe() for each in sets)
    if align is None and start.size != end.size:
        log.info("%s differs in size from %s, and is laid over it.", end.name, start.name)
        align = "procrustes"
    if align is not None:
        matrix = fit(end.points, start.points, align)
        end = moved(end, matrix, start.size, {"step": "reframe", "align": align})
        end = end.make().recipe()
    warper = warper_between(end.points, start.points, start.size)
    folded = check_folds(f"{start.name} to {end.name}", warper.mesh, start.points, end.points)

    def frame(index: int, share: float) -> Recipe:
        step = {
            "step": "morph",
            "share": share,
            "steps": steps,
            "match_contrast": match_contrast,
            "folded": folded,
            "first": start.steps,
            "second": end.steps,
        }
        landmarks = start.landmarks.moved((1 - share) * start.points + share * end.points)
        draw = partial(_draw, start, end, share, landmarks.points, warper, match_contrast)
        name = f"morph_{index:0{max(2, len(str(steps - 1)))}}.png"
        return Recipe(name, landmarks, start.size, draw, (step,))

    return sets[0].holding(map(frame, range(steps), np.linspace(0, 1, steps).tolist()), sets[1])


def _single(face: Faces) -> Stimuli:
    opened = open_stimuli(face)
    if len(opened) > 1:
        raise FacespaceError(
            f"Each end of a morph is one face, not {len(opened)} ({listing(opened.names, 3)}). "
            "Name one image, or average them first."
        )
    return opened


def _draw(
    start: Recipe, end: Recipe, share: float, shape: Points, warper: Warper, match_contrast: bool
) -> Drawn:
    images = start.read(), end.read()
    if share in (0, 1):
        color = any(image.ndim == 3 for image in images)
        return Drawn(with_color(images[int(share)], color))
    blend = Blend(start.size, texture=match_contrast)
    for face, image, weight in zip((start, end), images, (1 - share, share), strict=True):
        blend.add(reshape(image.astype(np.float32), face.points, shape, warper), weight)
    if match_contrast:
        return Drawn(blend.textured_mean(face_mask(shape, start.size)))
    return Drawn(blend.mean())
