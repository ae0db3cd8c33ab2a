"""A face space to touch: the model, packed small, for the page's script to draw from."""

import base64
import math
import zlib
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from facespace.arrays import Array, Floats, to_uint8
from facespace.faces.faceset import FaceSet
from facespace.linear.subspace import Subspace
from facespace.report.assets import COARSE, encode_picture
from facespace.report.charts import MOST_KEYS, series_color
from facespace.report.document import Explorer, Numbers, Section, Text, Unsupported
from facespace.report.study import Study, sampling_note, spread
from facespace.report.wording import counted

if TYPE_CHECKING:
    from facespace.models.appearance import AppearanceModel

MOST_FACES = 400
MOST_PIXELS = 512 * 512
MOST_SHAPE_AXES, MOST_IMAGE_AXES = 20, 60
SHAPE_SLIDERS, APPEARANCE_SLIDERS, EIGENFACE_SLIDERS = 6, 8, 12
THUMBNAIL_SIDE = 72
# With the thumbnails, scores and script, this keeps the section under 5 MB.
IMAGE_BYTES = 3_000_000
# An axis is rounded to this many gray levels per standard deviation.
FINEST_STEP = 0.25


def build(study: Study) -> Section:
    if math.prod(study.faces.preparation.size) > MOST_PIXELS:
        raise Unsupported(f"faces of at most {MOST_PIXELS:,} pixels (--size)")
    try:
        model: AppearanceModel | None = study.appearance
    except Unsupported:
        model = None
    among = (study.landmarked if model else study).faces
    faces = among[spread(len(among), MOST_FACES)]
    data = model_data(model or study.eigenfaces.subspace, faces)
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
            *sampling_note(len(faces), len(study.faces)),
            Numbers({"shape_axes": shape, "image_axes": image, "faces": len(faces)}),
        ],
    )


def model_data(model: "AppearanceModel | Subspace", faces: FaceSet) -> dict[str, Any]:
    """The axes that fit on the page, and the faces with their scores on them, in deviations."""
    frame = faces.preparation
    channels = 3 if frame.color else 1
    space = model if isinstance(model, Subspace) else model.appearance
    mean = _packed(to_uint8(space.mean), channels)
    image = list(_image_axes(space, channels, IMAGE_BYTES - len(mean)))
    if isinstance(model, Subspace):
        shape, mesh = [], None
        scores = space.truncated(len(image)).project(faces.rows)
        _describe(image, space, scores, "Eigenface", EIGENFACE_SLIDERS)
        variances = space.variances[: len(image)]
    else:
        model = model.truncated(MOST_SHAPE_AXES, len(image))
        deviations = model.shape.basis * np.sqrt(model.shape.variances)[:, None]
        shape = [{"values": _rounded(axis.reshape(-1, 2))} for axis in deviations]
        mesh = {
            "points": _rounded(model.mean_shape),
            "border": _rounded(model.mesh.border),
            "triangles": model.mesh.triangles.tolist(),
        }
        scores, variances = model.project(faces), model.variances
        _describe(shape, model.shape, scores, "Shape", SHAPE_SLIDERS)
        _describe(image, space, scores[:, len(shape) :], "Appearance", APPEARANCE_SLIDERS)
    thumbnails = [encode_picture(pixels, THUMBNAIL_SIDE).uri for pixels in faces.images]
    rows = zip(faces.names, faces.labels, scores / np.sqrt(variances), thumbnails, strict=True)
    return {
        "width": frame.width,
        "height": frame.height,
        "channels": channels,
        "coarse": max(frame.size) <= COARSE,
        "mean": mean,
        "image": image,
        "shape": shape,
        "mesh": mesh,
        "faces": [
            {"name": name, "label": label, "scores": _rounded(row), "thumbnail": thumbnail}
            for name, label, row, thumbnail in rows
        ],
        "colorings": _colorings(faces),
        "most_keys": MOST_KEYS,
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
        variance = space.variances[index]
        axis["name"] = f"{kind} {index + 1}"
        axis["share"] = f"{variance / space.total_variance:.0%}"
        axis["slider"] = index < sliders
        axis["reach"] = max(3, math.ceil(np.abs(scores[:, index]).max() / math.sqrt(variance)))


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
