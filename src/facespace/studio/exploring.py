"""The newest model that the studio fitted, as sliders and pictures."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

import facespace as fs
from facespace.arrays import Floats, Pixels
from facespace.errors import FacespaceError
from facespace.formats.outputs import write_output
from facespace.formats.tables import encode_csv
from facespace.models.axes import axis_names, named_direction
from facespace.studio.exports import FILES
from facespace.studio.project import Project, below

_SLIDERS = 6
_MOST_DEVIATIONS = 10


class ExploredModel:
    """An appearance model in a result's folder. Amounts are in standard deviations, by axis."""

    def __init__(self, path: Path) -> None:
        model = fs.load_model(path)
        if not isinstance(model, fs.AppearanceModel):
            raise FacespaceError(f"{path} is not a model of shape and appearance. Fit it again.")
        self.path, self.model = path, model
        self.axis_ends = lru_cache(maxsize=4)(lambda axis: fs.axis_ends(model, axis))
        self.axes = [
            *(
                {"name": name, "title": name, "group": "Traits"}
                | {"about": str(trait), "warning": trait.warning or ""}
                for name, trait in model.traits.items()
            ),
            *self._principal("Shape", model.shape),
            *self._principal("Appearance", model.appearance),
        ]

    def _principal(self, group: str, space: "fs.Subspace") -> list[dict[str, str]]:
        shares = space.variances[:_SLIDERS] / space.total_variance
        return [
            {
                "name": f"{group.lower()}_{number}",
                "title": f"{group} {number}",
                "group": group,
                "detail": f"{share:.0%} of the variance",
            }
            for number, share in enumerate(shares, 1)
        ]

    def described(self) -> dict[str, Any]:
        return {"name": self.path.parent.name, "axes": self.axes}

    def scores(self, amounts: Mapping[str, Any]) -> Floats:
        scores = np.zeros(self.model.components)
        for name, amount in amounts.items():
            if not isinstance(amount, int | float) or not abs(amount) <= _MOST_DEVIATIONS:
                raise FacespaceError(f"{amount!r} is not an amount that a slider can have.")
            scores += amount * named_direction(self.model, name).step
        return scores

    def picture(self, amounts: Mapping[str, Any]) -> Pixels:
        return self.model.reconstruct(self.scores(amounts))

    def write_scores(self, scores: Floats, folder: Path) -> Path:
        """A table of one face, as `synthesize --scores` reads it."""
        path = folder / "scores.csv"
        write_output(
            path,
            encode_csv(["file", *axis_names(self.model)], [["face"]], scores[None]),
            protected=True,
        )
        return path


_opened = lru_cache(maxsize=1)(ExploredModel)


def newest_model(project: Project) -> ExploredModel | None:
    names = [result["name"] for result in project.results if result["shows"] == "model"]
    try:
        return _opened(below(project.output, f"{names[-1]}/{FILES['model']}")) if names else None
    except FacespaceError:
        return None
