"""A face space to touch: the model, packed small, for the page's script to draw from."""

import base64
import json
import math
import zlib
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from facespace.arrays import Array, Floats, evenly_spaced, to_uint8
from facespace.faces.faceset import FaceSet
from facespace.linear.subspace import Subspace
from facespace.phrases import counted
from facespace.report.document import Explorer, Numbers, Section, Text, Unsupported
from facespace.report.options import Options
from facespace.report.render.assets import COARSE, encode_picture
from facespace.report.render.charts import MOST_KEYS, series_color
from facespace.report.sampling import reduced, sampling_note
from facespace.report.study import Study

if TYPE_CHECKING:
    from facespace.models.appearance import AppearanceModel

MOST_FACES = 400
# Larger faces would redraw too slowly, and leave room for few axes.
MOST_PIXELS = 320 * 320
MOST_SHAPE_AXES, MOST_IMAGE_AXES = 20, 60
SHAPE_SLIDERS, APPEARANCE_SLIDERS, EIGENFACE_SLIDERS = 6, 8, 12
THUMBNAIL_SIDE = 72
# With the scores and the script, this keeps the section under 5 MB.
MOST_BYTES = 4_400_000
# An axis is rounded to this many gray levels per standard deviation.
FINEST_STEP = 0.25


def build(study: Study) -> Section:
    total = len(study.faces)
    if math.prod(study.faces.preparation.size) > MOST_PIXELS:
        study = Study(
            reduced(study.described[evenly_spaced(len(study.described), MOST_FACES)]), Options()
        )
    try:
        model: AppearanceModel | None = study.appearance
    except Unsupported:
        model = None
    among = (study.landmarked if model else study).faces
    faces = among[evenly_spaced(len(among), MOST_FACES)]
    data = _script_data(model or study.eigenfaces.subspace, faces)
    shape, image = len(data["shape"]), len(data["image"])
    held = counted(image, "eigenface")
    if model:
        held = f"{shape} shape and {image} appearance axes"
    return Section(
        "Explore the face space",
        [
            Text(
                "Each slider moves the face along one axis, in standard deviations; beside its "
                "name is its share of the variance. Pick a real face on the map to load its "
                "scores, then drag k up from 0 to watch it emerge from the mean. The page holds "
                f"the first {held}; the leading ones have sliders."
            ),
            Explorer(data),
            *sampling_note(len(faces), total),
            Numbers({"shape_axes": shape, "image_axes": image, "faces": len(faces)}),
        ],
    )


def _script_data(model: "AppearanceModel | Subspace", faces: FaceSet) -> dict[str, Any]:
    """The axes that fit on the page, and the faces with their scores on them, in deviations."""
    frame = faces.preparation
    channels = 3 if frame.color else 1
    space = model if isinstance(model, Subspace) else model.appearance
    data: dict[str, Any] = {
        "width": frame.width,
        "height": frame.height,
        "channels": channels,
        "coarse": max(frame.size) <= COARSE,
        "mean": _packed(to_uint8(space.mean), channels),
        "faces": [
            {"name": name, "label": label, "thumbnail": encode_picture(image, THUMBNAIL_SIDE).uri}
            for name, label, image in zip(faces.names, faces.labels, faces.images, strict=True)
        ],
        "colorings": _colorings(faces),
        "most_keys": MOST_KEYS,
        **({"shape": [], "mesh": None} if isinstance(model, Subspace) else _geometry(model)),
    }
    image = data["image"] = list(_image_axes(space, channels, MOST_BYTES - len(json.dumps(data))))
    shape = data["shape"]
    if isinstance(model, Subspace):
        space = space.truncated(len(image))
        scores = space.project(faces.rows) / np.sqrt(space.variances)
        _describe(image, space, scores, "Eigenface", EIGENFACE_SLIDERS)
    else:
        model = model.truncated(len(shape), len(image))
        scores = model.project(faces) / np.sqrt(model.variances)
        _describe(shape, model.shape, scores, "Shape", SHAPE_SLIDERS)
        _describe(image, space, scores[:, len(shape) :], "Appearance", APPEARANCE_SLIDERS)
    for face, row in zip(data["faces"], scores, strict=True):
        face["scores"] = _rounded(row)
    return data


def _geometry(model: "AppearanceModel") -> dict[str, Any]:
    """The mesh, and how far one standard deviation along each shape axis moves its points."""
    shape = model.shape.truncated(MOST_SHAPE_AXES)
    moves = shape.basis * np.sqrt(shape.variances)[:, None]
    return {
        "shape": [{"values": _rounded(axis.reshape(-1, 2))} for axis in moves],
        "mesh": {
            "points": _rounded(model.mean_shape),
            "border": _rounded(model.mesh.border),
            "triangles": model.mesh.triangles.tolist(),
            "pinned": model.mesh.pinned,
        },
    }


def _rounded(values: Floats) -> list[Any]:
    return values.astype(np.float64).round(3).tolist()


def _packed(values: Array, channels: int) -> str:
    """Bytes as differences from the pixel before, deflated. `unpack` in the script undoes it."""
    plain = values.view(np.uint8)
    steps = np.concatenate([plain[:channels], plain[channels:] - plain[:-channels]])
    deflater = zlib.compressobj(strategy=zlib.Z_RLE)
    return base64.b64encode(deflater.compress(steps.tobytes()) + deflater.flush()).decode()


def _image_axes(space: Subspace, channels: int, room: int) -> Iterator[dict[str, Any]]:
    """One standard deviation along each leading axis, in 8 bits, for as many as there is room."""
    for axis, variance in zip(space.basis[:MOST_IMAGE_AXES], space.variances, strict=False):
        deviation = axis * math.sqrt(variance)
        step = max(FINEST_STEP, float(np.abs(deviation).max()) / 127)
        values = _packed(np.rint(deviation / step).astype(np.int8), channels)
        room -= len(values)
        if room < 0:
            return
        yield {"step": step, "values": values}


def _describe(
    axes: list[dict[str, Any]], space: Subspace, scores: Floats, kind: str, sliders: int
) -> None:
    """Add to each axis what its slider shows. Its reach takes in every face on the map."""
    for index, axis in enumerate(axes):
        axis["name"] = f"{kind} {index + 1}"
        axis["share"] = f"{space.variances[index] / space.total_variance:.0%}"
        axis["slider"] = index < sliders
        axis["reach"] = max(3, math.ceil(np.abs(scores[:, index]).max()))


def _colorings(faces: FaceSet) -> list[dict[str, Any]]:
    """The label, each table column of a few values, and one color for all."""
    columns = [(name, v) for name, v in faces.table.items() if 1 < len(set(v)) <= MOST_KEYS]
    labels = [("By label", faces.labels)] if any(faces.labels) else []
    others = [(f"By {name}", values) for name, values in columns if values != faces.labels]
    return [_coloring(*entry) for entry in (*labels, *others, ("None", [""] * len(faces)))]


def _coloring(name: str, values: Sequence[str]) -> dict[str, Any]:
    codes = {value: code for code, value in enumerate(dict.fromkeys(values))}
    return {
        "name": name,
        "groups": [{"name": v or "(blank)", "color": series_color(c)} for v, c in codes.items()],
        "codes": [codes[value] for value in values],
    }
