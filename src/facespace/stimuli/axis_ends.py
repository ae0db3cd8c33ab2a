"""An axis of an appearance model as a direction to transform along."""

from __future__ import annotations

from facespace.arrays import Floats
from facespace.errors import FacespaceError
from facespace.models.appearance import AppearanceModel
from facespace.models.axes import named_direction
from facespace.models.file import Model
from facespace.stimuli.results import Stimulus
from facespace.stimuli.synthesizing import model_landmarks


def axis_ends(model: Model, axis: str, *more: str) -> tuple[Stimulus, Stimulus]:
    """Make the two ends of a model's axis, for `transform`.

    The amounts of such a transform count in standard deviations.

    Parameters
    ----------
    model : AppearanceModel
        The model.
    axis : str
        An axis as a table of scores names it, such as "shape_1" or "appearance_3".
    *more : str
        Further axes to move along at the same time.

    Returns
    -------
    start, end : Stimulus
        The mean face, and the face one standard deviation along each axis.

    Examples
    --------
    >>> model = fs.appearance_model(fs.sample()[:12], shape_components=3, components=5)
    >>> len(fs.transform(fs.sample()[20], *fs.axis_ends(model, "shape_1"), shape=2))
    1
    """
    if not isinstance(model, AppearanceModel):
        raise FacespaceError(
            "A transform needs axes of shape and appearance, which this model lacks. Fit one with "
            "`facespace fit --method appearance`."
        )
    axes = (axis, *more)
    direction = named_direction(model, *axes)

    def face(name: str, scores: Floats, along: tuple[str, ...]) -> Stimulus:
        step = {"step": "model", "model": repr(model), "one_deviation_along": along}
        landmarks = model_landmarks(model, scores[None])[0]
        return Stimulus(name, model.reconstruct(scores), landmarks, (step,))

    return face("the model's mean", direction.origin, ()), face(
        "the model's axis", direction.step, axes
    )
