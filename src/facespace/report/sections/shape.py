"""The mean shape, the eigen-warpings, and how well they place the landmarks of held-out faces."""

import numpy as np

from facespace.arrays import Pixels
from facespace.evaluation.reconstruction import landmark_distance
from facespace.faces.faceset import FaceSet
from facespace.formats.images import resize
from facespace.imaging.drawing import draw_points, draw_shape
from facespace.imaging.resample import scaled_points, scaled_size
from facespace.models.appearance import AppearanceModel
from facespace.phrases import counted
from facespace.report.document import (
    Axis,
    Block,
    Heading,
    Lines,
    Note,
    Numbers,
    Picture,
    PictureSet,
    ResultTable,
    Section,
    Series,
    Text,
)
from facespace.report.sampling import component_steps
from facespace.report.study import Study

MODES = 5
DEVIATIONS = 2
FEW_COMPONENTS = 10
DRAWN_SIDE = 400


def build(study: Study) -> Section:
    model, train = study.train_appearance, study.landmarked.train
    points = len(model.mean_shape)
    origin = "from the landmark files" if train.has_given_landmarks else "found by the detector"
    first = train[0]
    examples = [
        Picture(_marked(first), first.names[0]),
        Picture(
            draw_shape(model.mesh, model.mean_shape, DRAWN_SIDE), "The mean shape", drawing=True
        ),
    ]
    return Section(
        "Shape",
        [
            Text(
                "Eigenfaces compare pixels at the same place, though an eye is not at the same "
                f"place in every photo. Landmarks say where it is. Each face here has {points} of "
                f"them, {origin}, which make a list of {2 * points} coordinates: its shape. The "
                f"models of shape and appearance are fitted on {len(train):,} training faces."
            ),
            *_left_out(study),
            PictureSet(
                "One face's landmarks, and the mean of all with the triangles that warps use.",
                examples,
                size="large",
            ),
            *_eigen_warpings(model),
            *_held_out(study.landmarked, model),
            Numbers(
                {
                    "faces": len(train),
                    "points": points,
                    "mean_shape": model.mean_shape,
                    "variances": model.shape.variances,
                    "total_variance": model.shape.total_variance,
                }
            ),
        ],
    )


def mode_caption(axis: int, sign: int) -> str:
    return f"{axis}: {sign * DEVIATIONS:+} SD".replace("-", "\N{MINUS SIGN}")


def _marked(face: FaceSet) -> Pixels:
    """The face with its landmarks, drawn large so that the dots stay fine."""
    scale = DRAWN_SIDE / max(face.preparation.size)
    image = resize(face.images[0], scaled_size(face.preparation.size, scale))
    return draw_points(image, scaled_points(face.landmarks[0], scale), radius=DRAWN_SIDE / 160)


def _left_out(study: Study) -> list[Note]:
    used, total = len(study.landmarked.faces), len(study.faces)
    if used == total:
        return []
    return [
        Note(
            f"Shape and appearance use {used:,} of the {total:,} faces: those that have landmarks, "
            "and of a large set an even sample."
        )
    ]


def _eigen_warpings(model: AppearanceModel) -> list[Block]:
    space = model.shape.truncated(MODES)
    shares = space.variances / space.total_variance
    steps = DEVIATIONS * np.diag(np.sqrt(space.variances))
    pictures = [
        Picture(
            draw_shape(model.mesh, model.reconstruct_landmarks(sign * step), DRAWN_SIDE),
            f"axis {mode_caption(index + 1, sign)} ({shares[index]:.1%})",
            drawing=True,
        )
        for index, step in enumerate(steps)
        for sign in (-1, 1)
    ]
    pose = (
        "The faces were aligned first, so little of this is position or size."
        if model.preparation.aligned
        else "The landmarks are taken as they lie in the frame, so the first axes may only shift, "
        "turn or scale the face."
    )
    return [
        Heading("Eigen-warpings"),
        Text(
            "The principal components of the shapes are called eigen-warpings. Each moves all the "
            "landmarks at once, and is easiest to read when added to the mean shape. Those drawn "
            f"here hold {shares.sum():.1%} of the variance of the shapes. {pose}"
        ),
        PictureSet(
            f"The mean shape minus and plus {DEVIATIONS} standard deviations (SD) of each "
            "eigen-warping, with its share of the variance. Orange lines lead from the mean.",
            pictures,
            size="large",
            together=2,
        ),
    ]


def _held_out(study: Study, model: AppearanceModel) -> list[Block]:
    test, space = study.test, model.shape
    scores = space.project(model.shapes(test).reshape(len(test), -1))
    counts = np.arange(space.components + 1)
    distances = [landmark_distance(model, test, scores[:, :k]) or 0.0 for k in counts]
    kept = np.append(0, space.variances.cumsum() / space.total_variance)
    few = min(FEW_COMPONENTS, space.components)
    return [
        Heading("Shapes that the model never saw"),
        Text(
            f"The shapes of {counted(len(test), 'held-out face')} are projected on the first k "
            "eigen-warpings and rebuilt. The mean shape alone misses a landmark by "
            f"{distances[0]:.2f} pixels on average; with k = {few} that is {distances[few]:.2f}."
        ),
        Lines(
            "errors",
            "The mean distance from a rebuilt landmark to the true one, on held-out faces.",
            Axis("Eigen-warpings, k", log=space.components > 2 * FEW_COMPONENTS),
            Axis("Distance in pixels", low=0),
            [Series("Held-out faces", counts[1:], distances[1:])],
        ),
        ResultTable(
            "errors",
            "The same distances, with the share of the training shapes' variance that is kept.",
            ["k", "Distance", "Variance kept"],
            list(zip(counts, distances, kept, strict=True)),
            formats={"Distance": ".3f", "Variance kept": ".1%"},
            shown=[0, *component_steps(space.components)],
            bold=[few],
        ),
        Numbers({"held_out_components": few, "held_out_distance": distances[few]}),
    ]
