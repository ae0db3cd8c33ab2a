"""Move faces along the difference between two others: transforms and caricatures."""

from __future__ import annotations

from typing import get_args

import numpy as np

from facespace.arrays import Floats, Points
from facespace.errors import FacespaceError
from facespace.faces.inputs import Faces
from facespace.formats.images import with_color
from facespace.landmarks.regions import Region, RegionNames, chosen_region
from facespace.landmarks.skin import skin_matte
from facespace.stimuli.alignment import Alignment, aligned
from facespace.stimuli.averaging import one_face
from facespace.stimuli.blending import inner_mask, per_channel, region_mask
from facespace.stimuli.inputs import completed, open_stimuli
from facespace.stimuli.recoloring import ColorMethod, changed, color_change, over_all_skin
from facespace.stimuli.reshaping import Movement, reshape_in_float
from facespace.stimuli.results import Drawn, Recipe, Settings, Stimuli

AMOUNT = 0.5
MOST_AMOUNT = 5.0


def transform(
    faces: Faces,
    start: Faces,
    end: Faces,
    *,
    shape: float | None = None,
    color: float | None = None,
    align: Alignment = "procrustes",
    color_method: ColorMethod | None = None,
    whole_image: bool = False,
    region: RegionNames | None = None,
    invert: bool = False,
) -> Stimuli:
    """Move each face along the difference between two others.

    Parameters
    ----------
    faces : faces
        A path, a list of paths, a `PhotoSet`, a `FaceSet`, stimuli or an array.
    start, end : faces
        One face each, or sets to be averaged. `axis_ends` makes them from a model.
    shape, color : float, from -5 to 5
        The shares of the difference. If one is given, the other is 0. Otherwise both are 0.5.
    align : "procrustes", "pupils" or (i, j)
        How the two ends are laid over each face.
    color_method : "ratio" or "difference"
        "ratio", the default, multiplies the face by the ratio of the ends, and gives ears, neck
        and chest the same change of tone. "difference" adds their difference within the face.
    whole_image : bool
        Change the color of hair and background too. The method is then "difference" by default,
        which is what WebMorph does.
    region : str or list of str, optional
        Change only these: face, head, neck, ears, eyes, brows, nose, mouth, upper, lower, oval.
    invert : bool
        Change all but the region.

    Returns
    -------
    Stimuli
        One picture per face, made when it is asked for.

    Notes
    -----
    A face's shape :math:`s` becomes :math:`s + a (s_{end} - s_{start})` for the amount :math:`a`.

    Examples
    --------
    >>> faces = fs.sample()
    >>> step = fs.transform(faces[0], faces[10:20], faces[20:30], shape=0.5)[0].steps[-1]
    >>> step["shape"], step["color"]
    (0.5, 0.0)
    """
    if shape is None and color is None:
        shape = color = AMOUNT
    step = _step("transform", shape, color, align, color_method, whole_image)
    opened, *ends = completed(*map(open_stimuli, (faces, start, end)))
    part = chosen_region(region, invert, opened.scheme)
    first, second = (one_face(each, align) for each in ends)
    step |= (part.settings if part else {}) | {"from": first.steps, "to": second.steps}
    moved = (_shifted(face, first, second, step, part) for face in opened.recipes)
    return opened.holding(moved, *ends)


def caricature(
    faces: Faces,
    average: Faces | None = None,
    *,
    shape: float | None = None,
    color: float | None = None,
    align: Alignment = "procrustes",
    color_method: ColorMethod | None = None,
    whole_image: bool = False,
) -> Stimuli:
    r"""Move each face away from an average, by a share of its own difference from it.

    Parameters
    ----------
    faces : faces
        A path, a list of paths, a `PhotoSet`, a `FaceSet`, stimuli or an array.
    average : faces, optional
        One face, or a set to be averaged. By default the average of `faces`.
    shape, color : float, from -5 to 5
        Negative shares move toward the average, and -1 reaches it. One that is not given is 0.
        With neither, `shape` is 0.5.
    align : "procrustes", "pupils" or (i, j)
        How the average is laid over each face.
    color_method : "ratio" or "difference"
        As for `transform`.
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
    >>> len(fs.caricature(fs.sample()[:50:10], shape=0.3))
    5
    """
    if shape is None and color is None:
        shape = AMOUNT
    step = _step("caricature", shape, color, align, color_method, whole_image)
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


def _step(
    name: str,
    shape: float | None,
    color: float | None,
    align: Alignment,
    color_method: ColorMethod | None,
    whole_image: bool,
) -> Settings:
    amounts = {"shape": shape or 0.0, "color": color or 0.0}
    for amount in amounts.values():
        if not abs(amount) <= MOST_AMOUNT:
            raise FacespaceError(
                f"An amount of {amount:.0%} is beyond the limit of {MOST_AMOUNT:.0%} either way. "
                "For half the difference, give 0.5, or 50% on the command line."
            )
    if color_method not in (None, *get_args(ColorMethod)):
        raise FacespaceError(f"There is no color method {color_method!r}. Use ratio or difference.")
    return {
        "step": name,
        **amounts,
        "align": align,
        "color_method": color_method or ("difference" if whole_image else "ratio"),
        "whole_image": whole_image,
    }


def _shifted(
    face: Recipe, start: Recipe, end: Recipe, step: Settings, region: Region | None = None
) -> Recipe:
    """The face plus the step's amounts of `end` minus `start`."""
    origin, goal = (aligned(each.points, face.points, step["align"]) for each in (start, end))
    movement = Movement(
        face.points, face.points + step["shape"] * (goal - origin), face.size, region
    )
    target, method = movement.points(1), step["color_method"]

    def draw() -> Drawn:
        image = movement.warp(face.read().astype(np.float32), 1)
        if not step["color"]:
            return Drawn(image)
        color = image.ndim == 3
        last = image if end is face else _seen_as(end, target, face, color)
        change = step["color"] * color_change(_seen_as(start, target, face, color), last, method)
        if not step["whole_image"]:
            change = _on_skin(change, image, target, method, region)
        if region is not None:
            change *= per_channel(region_mask(region, target, face.size), image)
        return Drawn(changed(image, change, method))

    return face.then(step | {"folded": movement.folded(face.name, 1)}, draw, target)


def _on_skin(
    change: Floats, image: Floats, points: Points, method: ColorMethod, region: Region | None
) -> Floats:
    """The change without what would tint hair, clothes and background."""
    if method == "ratio":
        return over_all_skin(change, image, points)
    weights = inner_mask(points, image.shape[1::-1])
    if region is not None:
        weights = np.maximum(weights, skin_matte(image, points))
    return change * per_channel(weights, image)


def _seen_as(other: Recipe, target: Points, face: Recipe, color: bool) -> Floats:
    return reshape_in_float(with_color(other.read(), color), other.points, target, face.size)
