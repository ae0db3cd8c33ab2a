"""An axis of an appearance model as a direction to transform along."""

import numpy as np

from facespace.arrays import Floats
from facespace.errors import FacespaceError
from facespace.formats.landmarks.record import Landmarks
from facespace.models.appearance import AppearanceModel
from facespace.models.file import Model
from facespace.models.scores import axis_names
from facespace.phrases import listing
from facespace.stimuli.results import Stimulus


def axis_ends(model: Model, axis: str, *more: str) -> tuple[Stimulus, Stimulus]:
    """The model's mean face, and the face one standard deviation along each of the named axes.

    Axes are named as in a table of scores: `shape_1`, `appearance_3`. Given to `transform`, the
    pair makes its amounts count in standard deviations.
    """
    if not isinstance(model, AppearanceModel):
        raise FacespaceError(
            "A transform needs axes of shape and appearance, which this model lacks. Fit one with "
            "`facespace fit --method appearance`."
        )
    names, axes = axis_names(model), (axis, *more)
    if unknown := [name for name in axes if name not in names]:
        raise FacespaceError(
            f"The model has no axis {listing(unknown)}. "
            f"Name one from shape_1 to shape_{model.shape.components} or from appearance_1 to "
            f"appearance_{model.appearance.components}."
        )

    def face(name: str, scores: Floats, along: tuple[str, ...]) -> Stimulus:
        step = {"step": "model", "model": repr(model), "one_deviation_along": along}
        landmarks = Landmarks(model.reconstruct_landmarks(scores))
        return Stimulus(name, model.reconstruct(scores), landmarks, (step,))

    scores = np.where(np.isin(names, axes), np.sqrt(model.variances), 0.0)
    return face("the model's mean", 0 * scores, ()), face("the model's axis", scores, axes)
