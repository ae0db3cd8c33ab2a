"""What the Make and Model screens ask for, as a preview or as an export."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from facespace.arrays import Pixels
from facespace.errors import FacespaceError
from facespace.photos.photo import PhotoSet
from facespace.photos.ratings import rating_names
from facespace.studio.arguments import DATA, Arguments
from facespace.studio.controls import option_words
from facespace.studio.exploring import ExploredModel, newest_model
from facespace.studio.item import Item
from facespace.studio.jobs import Job, collecting_notes
from facespace.studio.previews import Sample
from facespace.studio.studio import Studio
from facespace.studio.tools import TOOLS

# The frame of a model: sharp enough to judge a face by, and quick to fit and to draw.
_MODEL_SIZE = "312x384"


class Order:
    """A tool with checked values. `roles` holds the faces to work on, and those it names."""

    def __init__(self, studio: Studio, body: Mapping[str, Any]) -> None:
        self._studio, self._body, self.tool = studio, body, TOOLS[body["tool"]]
        self.values: dict[str, Any] = {}
        self.controls = []
        for control in self.tool.controls:
            if control.when is None or self.values[control.when[0]] == control.when[1]:
                value = body["values"].get(control.key, control.default)
                if control.needs and not any(map(self.values.get, control.needs)):
                    value = control.default
                self.values[control.key] = control.checked(value)
                self.controls.append(control)
        named = {each.key: self.values[each.key] for each in self.controls if "face" in each.kind}
        if self.tool.name != "morph":
            named = {DATA: body["faces"], **named}
        self.roles = {role: _marked(studio, ids) for role, ids in named.items()}

    def preview(self) -> tuple[Pixels, list[str]]:
        """The picture, and remarks on it."""
        studio = self._studio
        photos = {role: [item.photo for item in items] for role, items in self.roles.items()}
        shown = _marked(studio, [self._body["shown"]])[0].photo
        sample = Sample(
            photos.get(DATA, []),
            shown,
            studio.reference,
            lambda axis: model_of(studio).axis_ends(axis),
            self._body.get("quick") is True,
        )
        # The ends of an axis are made once, and its warning belongs on every picture.
        axes = model_of(studio).axes if "axis" in self.values else []
        used = (axis for axis in axes if axis["name"] == self.values["axis"])
        sample.notes += [axis["warning"] for axis in used if axis.get("warning")]
        with collecting_notes(sample.notes):
            return self.tool.preview(sample, self.values | photos).pixels, sample.notes

    def export(self) -> Job:
        name, values = self.tool.name, self.values
        model = ["--model", str(model_of(self._studio).path)] if "axis" in values else []

        def words(arguments: Arguments, folder: Path) -> list[str]:
            paths = arguments.paths
            listed = [
                name,
                *(paths.get(DATA) or paths["first"] + paths["second"]),
                *arguments.options,
            ]
            for control in self.controls:
                if control.kind != "face":
                    value = (
                        paths[control.key][0] if control.kind == "faces" else values[control.key]
                    )
                    listed += control.words(value)
            return listed + model

        return self._studio.exports.start(
            "make",
            name,
            self.roles,
            words,
            shows="animation" if values.get("format") == "gif" else "pictures",
            file="average.png" if values.get("by") == "" else "",
            columns=bool(values.get("by")),
        )


def _marked(studio: Studio, ids: Sequence[object]) -> list[Item]:
    items = list(dict.fromkeys(map(studio.project.item, ids)))
    if not items or not all(item.has_points for item in items):
        raise FacespaceError("Choose photos that have landmarks.")
    return items


def model_of(studio: Studio) -> ExploredModel:
    if (model := newest_model(studio.project)) is None:
        raise FacespaceError("There is no model yet. Fit one under Model.")
    return model


def _data(arguments: Arguments) -> list[str]:
    return [*arguments.paths[DATA], *arguments.options]


def _frame(items: Sequence[Item]) -> list[str]:
    """Color where the photos have it, and no more pixels than they have."""
    photo = items[0].photo
    color = ["--color"] if photo.read_reduced(1)[0].ndim == 3 else []
    return [*color, *(["--size", _MODEL_SIZE] if min(photo.size) > 400 else [])]


def trait_names(studio: Studio) -> list[str]:
    return rating_names(PhotoSet(item.photo for item in studio.project.inputs))


def fit(studio: Studio, body: Mapping[str, Any]) -> Job:
    items = _marked(studio, body["faces"])
    trait = option_words("--trait", str(body["trait"])) if body.get("trait") else []

    def words(arguments: Arguments, folder: Path) -> list[str]:
        return ["fit", *_data(arguments), "--method", "appearance", *_frame(items), *trait]

    return studio.exports.start(
        "model", "model", {DATA: items}, words, shows="model", columns=bool(trait)
    )


def report(studio: Studio, body: Mapping[str, Any]) -> Job:
    items = _marked(studio, body["faces"])

    def words(arguments: Arguments, folder: Path) -> list[str]:
        return ["report", *_data(arguments), *_frame(items)[:1]]

    return studio.exports.start(
        "model", "report", {DATA: items}, words, shows="report", columns=True
    )


def synthesize(studio: Studio, body: Mapping[str, Any]) -> Job:
    model = model_of(studio)
    scores = model.scores(body["scores"])

    def words(arguments: Arguments, folder: Path) -> list[str]:
        return ["synthesize", str(model.path), "--scores", str(model.write_scores(scores, folder))]

    return studio.exports.start("model", "face", {}, words)
