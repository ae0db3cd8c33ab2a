"""Move faces along the difference between two others: transforms and caricatures."""

from __future__ import annotations

import numpy as np

from facespace.arrays import Floats, Points
from facespace.errors import FacespaceError
from facespace.faces.inputs import Faces
from facespace.formats.images import with_color
from facespace.stimuli.alignment import Alignment, aligned
from facespace.stimuli.averaging import one_face
from facespace.stimuli.blending import inner_mask, per_channel
from facespace.stimuli.inputs import completed, open_stimuli
from facespace.stimuli.reshaping import check_folds, reshape, reshape_in_float, warper_between
from facespace.stimuli.results import Drawn, Recipe, Settings, Stimuli

AMOUNT = 0.5
MOST_AMOUNT = 5.0


def transform(
    faces: Faces,
    start: Faces,
    end: Faces,
    *,
    shape: float = AMOUNT,
    color: float = AMOUNT,
    align: Alignment = "procrustes",
    whole_image: bool = False,
) -> Stimuli:
    """Move each face along the difference between two others.

    Parameters
    ----------
    faces : faces
        A path, a list of paths, a `PhotoSet`, a `FaceSet`, stimuli or an array.
    start, end : faces
        One face each, or sets to be averaged. `axis_ends` makes them from a model.
    shape, color : float
        Shares of the difference. Negative amounts go the other way.
    align : "procrustes", "pupils" or (i, j)
        Lay shapes over each other by all points, by the pupils, or by two points counted from 0.
    whole_image : bool
        Change the color of hair and background too.

    Returns
    -------
    Stimuli
        One picture per face, made when it is asked for.

    Notes
    -----
    A face's shape :math:`s` becomes :math:`s + a (s_{end} - s_{start})` for the amount :math:`a`.

    Examples
    --------
    >>> faces = fs.sample()[0:40:10]
    >>> len(fs.transform(faces[:2], faces[2], faces[3], shape=0.5, color=0))
    2
    """
    step = _step("transform", shape, color, align, whole_image)
    opened, *ends = completed(*map(open_stimuli, (faces, start, end)))
    first, second = (one_face(each, align) for each in ends)
    step |= {"from": first.steps, "to": second.steps}
    return opened.holding((_shifted(face, first, second, step) for face in opened.recipes), *ends)


def caricature(
    faces: Faces,
    average: Faces | None = None,
    *,
    shape: float = AMOUNT,
    color: float = 0.0,
    align: Alignment = "procrustes",
    whole_image: bool = False,
) -> Stimuli:
    r"""Move each face away from an average, by a share of its own difference from it.

    Parameters
    ----------
    faces : faces
        A path, a list of paths, a `PhotoSet`, a `FaceSet`, stimuli or an array.
    average : faces, optional
        One face, or a set to be averaged. By default the average of `faces`.
    shape, color : float
        The shares. Negative amounts move toward the average, and -1 reaches it.
    align : "procrustes", "pupils" or (i, j)
        Lay shapes over each other by all points, by the pupils, or by two points counted from 0.
    whole_image : bool
        Change the color of hair and background too.

    Returns
    -------
    Stimuli
        One picture per face, made when it is asked for.

    Notes
    -----
    A face's shape :math:`s` becomes :math:`s + a (s - \bar s)` for the amount :math:`a`.

    Examples
    --------
    >>> faces = fs.sample()[0:40:10]
    >>> len(fs.caricature(faces, shape=0.5))
    4
    """
    step = _step("caricature", shape, color, align, whole_image)
    opened = open_stimuli(faces)
    if average is None and len(opened) < 2:
        raise FacespaceError(
            f"{opened.names[0]} alone has no average to differ from. Give one with --average, "
            "or give more faces."
        )
    opened, *others = completed(opened, *([] if average is None else [open_stimuli(average)]))
    norm = one_face(others[0] if others else opened, align)
    step |= {"average": norm.steps}
    return opened.holding((_shifted(face, norm, face, step) for face in opened.recipes), *others)


def _step(name: str, shape: float, color: float, align: Alignment, whole_image: bool) -> Settings:
    for amount in (shape, color):
        if not abs(amount) <= MOST_AMOUNT:
            raise FacespaceError(
                f"An amount of {amount:.0%} is beyond the limit of {MOST_AMOUNT:.0%} either way. "
                "For half the difference, give 0.5, or 50% on the command line."
            )
    return {
        "step": name,
        "shape": shape,
        "color": color,
        "align": align,
        "whole_image": whole_image,
    }


def _shifted(face: Recipe, start: Recipe, end: Recipe, step: Settings) -> Recipe:
    """The face plus the step's amounts of `end` minus `start`."""
    origin, goal = (aligned(each.points, face.points, step["align"]) for each in (start, end))
    target = face.points + step["shape"] * (goal - origin)
    warper = warper_between(face.points, target, face.size)
    folded = check_folds(face.name, warper.mesh, face.points, target)

    def draw() -> Drawn:
        image = reshape(face.read().astype(np.float32), face.points, target, warper)
        if step["color"]:
            color = image.ndim == 3
            change = (image if end is face else _seen_as(end, target, face, color)).copy()
            change -= _seen_as(start, target, face, color)
            if not step["whole_image"]:
                change *= per_channel(inner_mask(target, face.size), image)
            image += step["color"] * change
        return Drawn(image)

    return face.then(step | {"folded": folded}, draw, target)


def _seen_as(other: Recipe, target: Points, face: Recipe, color: bool) -> Floats:
    return reshape_in_float(with_color(other.read(), color), other.points, target, face.size)
