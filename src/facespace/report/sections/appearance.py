"""Eigenfaces of faces warped to the mean shape, and held-out faces rebuilt from both models."""

import numpy as np

from facespace.arrays import Floats, to_uint8
from facespace.evaluation.reconstruction import rebuilt
from facespace.faces.faceset import FaceSet
from facespace.imaging.montage import stretch
from facespace.landmarks.masks import face_mask
from facespace.models.appearance import AppearanceModel
from facespace.models.face_model import FaceModel
from facespace.phrases import counted
from facespace.report.document import (
    Axis,
    Block,
    Heading,
    Lines,
    Numbers,
    Picture,
    PictureSet,
    ResultTable,
    Section,
    Series,
    Text,
)
from facespace.report.rebuilding import beside_originals
from facespace.report.sections.shape import DEVIATIONS, FEW_COMPONENTS, mode_caption
from facespace.report.study import Study

EIGENFACES_DRAWN = 20
MOST_PAIRS = 40
COUNTS = (1, 2, 3, 5, 7, FEW_COMPONENTS, 15, 20, 30, 50, 100)


def build(study: Study) -> Section:
    model, marked = study.train_appearance, study.landmarked
    plain = (study if len(marked.train) == len(study.train) else marked).train_eigenfaces
    space = model.appearance
    shares = space.variances / space.total_variance
    eigenfaces = [
        Picture(stretch(axis.reshape(model.preparation.shape)), f"{index + 1}: {shares[index]:.1%}")
        for index, axis in enumerate(space.basis[:EIGENFACES_DRAWN])
    ]
    means = [
        Picture(plain.mean.reshape(model.preparation.shape), "Without warping"),
        Picture(model.mean_image, "Warped to the mean shape"),
    ]
    masked = (
        " Hair and background would take up the first axes, so only the face is modeled; around "
        "it, every image is the mean."
    )
    return Section(
        "Appearance",
        [
            Text(
                "Each training face is warped, triangle by triangle, until its landmarks lie on "
                "the mean shape. A pixel then shows the same part of every face, and what still "
                "differs is appearance: shading, color and texture. The mean of these shape-free "
                "images is sharper than the plain one, as eyes are averaged only with eyes."
            ),
            PictureSet("The mean of the training faces.", means, size="large"),
            Text(
                "The eigenfaces of the shape-free images no longer have to move outlines about, "
                "which plain eigenfaces do with pairs of light and dark edges."
                + masked
                * (model.mask is not None)
            ),
            PictureSet("Shape-free eigenfaces, with each one's share of the variance.", eigenfaces),
            *_modes(model.truncated(FEW_COMPONENTS, FEW_COMPONENTS)),
            *_held_out(marked.test, model.truncated(FEW_COMPONENTS), plain),
            Numbers(
                {
                    "faces": len(marked.train),
                    "masked": model.mask is not None,
                    "variances": space.variances,
                    "total_variance": space.total_variance,
                }
            ),
        ],
    )


def _modes(model: AppearanceModel) -> list[Block]:
    steps = DEVIATIONS * np.diag(np.sqrt(model.variances))
    minus, plus = (to_uint8(model.reconstruct(sign * steps)) for sign in (-1, 1))

    def gallery(kind: str, axes: slice) -> PictureSet:
        pictures = [
            Picture(face, mode_caption(number, sign))
            for number, pair in enumerate(zip(minus[axes], plus[axes], strict=True), 1)
            for sign, face in zip((-1, 1), pair, strict=True)
        ]
        caption = f"Axes of {kind}, numbered: the mean face at minus and plus {DEVIATIONS} SD."
        return PictureSet(caption, pictures, together=2)

    shapes = model.shape.components
    return [
        Heading("What each number does"),
        Text(
            "A face is now two short lists of scores. Those of appearance paint it in the mean "
            "shape, and those of shape say where to warp it."
        ),
        gallery("shape", slice(shapes)),
        gallery("appearance", slice(shapes, None)),
    ]


def _held_out(test: FaceSet, model: AppearanceModel, plain: FaceModel) -> list[Block]:
    shapes, most = model.shape.components, model.appearance.components
    counts, few = [k for k in COUNTS if k < most] + [most], min(FEW_COMPONENTS, most)
    scores, plain_scores = model.project(test), plain.project(test)
    masks = None if model.mask is None else _masks(test, model)
    curves: dict[str, tuple[AppearanceModel | FaceModel, Floats, int]] = {
        f"{shapes} of shape + k of appearance": (model, scores, shapes),
        "k plain eigenfaces": (plain, plain_scores, 0),
        f"{shapes} + k plain eigenfaces": (plain, plain_scores, shapes),
    }
    # Each is (counts, regions): the whole image, then the face alone if the model is masked.
    errors = {
        name: np.array([_errors(fitted, test, values[:, : more + k], masks) for k in counts])
        for name, (fitted, values, more) in curves.items()
    }
    ours, _, equal = (curve[counts.index(few)] for curve in errors.values())
    on_face = (
        f" Over the face alone, which is all that this model describes, the errors are "
        f"{ours[-1]:,.2f} and {equal[-1]:,.2f}."
    )
    blocks: list[Block] = [
        Heading(f"Held-out faces from {shapes} + {few} numbers"),
        Text(
            f"The landmarks of each held-out face are projected on {shapes} eigen-warpings. Its "
            f"image is warped to the mean shape and projected on {few} shape-free eigenfaces. From "
            "those scores alone, the appearance is rebuilt and warped onto the rebuilt landmarks. "
            f"Over {counted(len(test), 'face')}, the squared error per pixel is {ours[0]:,.2f}; "
            f"{min(shapes + few, plain.components)} plain eigenfaces give {equal[0]:,.2f}."
            + on_face
            * (masks is not None)
        ),
        *beside_originals(
            model.truncated(shapes, few),
            test,
            test.names,
            what="held-out face",
            key="held_out_mse_each",
            most=MOST_PAIRS,
        ),
        Numbers(
            {
                "held_out_shape_components": shapes,
                "held_out_components": few,
                "held_out_mse": ours[0],
            }
        ),
    ]
    regions = {"errors": "the whole image", "face_errors": "the face alone"}
    for region, (name, where) in enumerate(list(regions.items())[: len(ours)]):
        columns: dict[str, Floats] = {
            heading: curve[:, region] for heading, curve in errors.items()
        }
        blocks += _curves(name, where, counts, few, columns)
    return blocks


def _masks(faces: FaceSet, model: AppearanceModel) -> Floats:
    return np.array([face_mask(shape, model.preparation.size) for shape in model.shapes(faces)])


def _errors(
    model: AppearanceModel | FaceModel, faces: FaceSet, scores: Floats, masks: Floats | None
) -> list[float]:
    """The mean squared error per pixel over the whole image, and then within the masks if any."""
    whole = inside = 0.0
    for span, images, errors in rebuilt(model, faces, scores):
        whole += float(errors.sum())
        if masks is not None:
            squares = np.square(images - faces.images[span]).reshape(*masks[span].shape, -1)
            inside += np.einsum("nyxc,nyx->n", squares, masks[span]).sum() / squares.shape[-1]
    return [whole / len(faces), *([] if masks is None else [inside / max(float(masks.sum()), 1)])]


def _curves(
    name: str, where: str, counts: list[int], few: int, columns: dict[str, Floats]
) -> list[Block]:
    return [
        Lines(
            name,
            f"The error over {where} on held-out faces. The third line gives plain eigenfaces as "
            "many numbers as the first uses.",
            Axis("Eigenfaces, k", log=len(counts) > 5),
            Axis("Squared error per pixel", low=0),
            [Series(heading, counts, errors) for heading, errors in columns.items()],
        ),
        ResultTable(
            name,
            f"The mean squared error per pixel over {where}, before clipping.",
            ["k", *columns],
            list(zip(counts, *columns.values(), strict=True)),
            formats=dict.fromkeys(columns, ",.2f"),
            bold=[counts.index(few)],
        ),
    ]
