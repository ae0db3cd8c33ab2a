"""Tables of scores: what `project` writes and `synthesize` reads."""

import os
import re

import numpy as np

from facespace.arrays import Floats
from facespace.errors import FacespaceError
from facespace.faces.faceset import FaceSet
from facespace.formats.headers import heading_key
from facespace.formats.tables import Table, encode_csv, read_table
from facespace.models.appearance import AppearanceModel
from facespace.models.axes import axis_names
from facespace.models.face_model import FaceModel
from facespace.phrases import listing

_AXIS = re.compile(r"(axis|shape|appearance)\d+(sd)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def encode_scores(model: FaceModel | AppearanceModel, faces: FaceSet, scores: Floats) -> bytes:
    """A CSV of names, labels, the user's columns, the scores, and the scores in deviations."""
    axes = axis_names(model)
    axes += [f"{name}_sd" for name in axes]
    columns = {"file": faces.names}
    if any(faces.labels):
        columns["label"] = faces.labels
    for heading, values in faces.table.items():
        taken = heading in columns or _AXIS.fullmatch(heading_key(heading))
        pairs = zip(values, columns.get(heading, ()), strict=False)
        if heading not in columns or any(value not in ("", own) for value, own in pairs):
            columns[f"table_{heading}" if taken else heading] = values
    deviations = np.sqrt(np.where(model.variances > 0, model.variances, np.inf))
    numbers = np.hstack([scores, scores / deviations])
    return encode_csv([*columns, *axes], zip(*columns.values(), strict=True), numbers)


def read_scores(
    model: FaceModel | AppearanceModel, path: str | os.PathLike[str]
) -> tuple[Floats, list[str] | None]:
    """The scores in a table, and its `file` column if it has one. Axes left out are 0."""
    table = read_table(path)
    axes = axis_names(model)
    places = {heading_key(heading): place for place, heading in enumerate(table.columns)}
    if all(re.fullmatch(r"[-+.,\deE]+", heading) for heading in table.columns):
        table = table.without_header()
        places = {heading_key(name): place for place, name in enumerate(axes[: len(table.columns)])}
    keys = [heading_key(name) for name in axes]
    named = [key for key in places if _AXIS.fullmatch(key)]
    if not named or not table.rows or {key.removesuffix("sd") for key in named} - set(keys):
        raise FacespaceError(
            f"{table.name} does not hold scores for this model (its columns: "
            f"{listing(table.columns)}). Give one row a face, under headings from {axes[0]} to "
            f"{axes[-1]}, with _sd added for standard deviations."
        )
    scores = np.zeros((len(table.rows), len(axes)))
    for axis, (key, deviation) in enumerate(zip(keys, np.sqrt(model.variances), strict=True)):
        raw = _numbers(table, places[key]) if key in places else None
        scaled = _numbers(table, places[f"{key}sd"]) * deviation if f"{key}sd" in places else raw
        if raw is not None and scaled is not None and np.abs(raw - scaled).max() > 0.02 * deviation:
            raise FacespaceError(
                f"In {table.name}, {axes[axis]} and {axes[axis]}_sd disagree under this model. "
                "Delete the column that you do not mean."
            )
        if scaled is not None:
            scores[:, axis] = scaled if raw is None else raw
    names = [row[places["file"]] for row in table.rows] if "file" in places else None
    return scores, names if names and all(names) and len(set(names)) == len(names) else None


def _numbers(table: Table, place: int) -> Floats:
    cells = [row[place].replace("\u2212", "-") for row in table.rows]
    commas = [cell for cell in cells if "," in cell]
    unclear = bool(commas) and all(map(_GROUPED.fullmatch, commas))
    values = []
    for number, cell in enumerate(cells, 1):
        try:
            values.append(np.nan if unclear and "," in cell else float(cell.replace(",", ".")))
        except ValueError:
            values.append(np.nan)
        if not abs(values[-1]) < 1e30:
            raise FacespaceError(
                f"{table.name}: row {number} has {cell!r} under {table.columns[place]}. "
                "Write a plain number there, such as -1234.5."
            )
    return np.array(values)
