"""The faces on the first two eigenfaces, and what distance on that map means."""

from dataclasses import dataclass, replace

import numpy as np

from facespace.arrays import Array, Floats, Indices
from facespace.faces.faceset import FaceSet
from facespace.linear.products import centered_gram
from facespace.linear.subspace import Subspace
from facespace.report.charts import ALWAYS_WRITTEN, MOST_KEYS
from facespace.report.document import (
    Axis,
    Block,
    Gallery,
    Grid,
    Heading,
    Numbers,
    Picture,
    Scatter,
    Section,
    Series,
    Table,
    Text,
    Unsupported,
)
from facespace.report.study import Study, sampling_note, spread

MOST_ON_MAP = 1000
PAIRS = 4
PAIR_HEADER = ("Face", "Name", "Other face", "Other name", "On the map", "In pixels")


@dataclass(frozen=True)
class Map:
    """Faces with their numbers and places, and every pair of them with its two distances."""

    faces: FaceSet
    numbers: Indices
    places: Floats
    pairs: Indices
    on_map: Floats
    in_pixels: Floats


def build(study: Study) -> Section:
    space = study.eigenfaces.subspace.truncated(2)
    if space.components < 2:
        raise Unsupported("at least three faces that differ, which give two axes")
    chosen = study.described_indices[spread(len(study.described), MOST_ON_MAP)]
    chart = _survey(study.faces[chosen], chosen + 1, space)
    shares = space.variances / space.total_variance
    return Section(
        "A map of the faces",
        [
            Text(
                "A face's score on an eigenface is the dot product of the two, once the mean is "
                "subtracted. Two scores give each face a place on a map. No other flat map keeps "
                f"more of the variance than this one, which keeps {shares.sum():.1%}."
            ),
            *_charts(chart, shares),
            *sampling_note(len(chosen), len(study.described)),
            Heading("Is the projection linear?"),
            Text(
                "Yes, once the mean m is subtracted. The place of a face x is y = Wᵀ(x \N{MINUS SIGN} m), "
                f"where the {len(space.mean):,} by 2 matrix W holds the two eigenfaces. So a blend "
                "of two faces lands on the line between their places. Counting the shift by the "
                "mean, the mapping is affine."
            ),
            *_near(chart),
            *_far(chart, space),
            Numbers({"variance_share": shares.sum(), "axis_shares": shares}),
        ],
    )


def _survey(faces: FaceSet, numbers: Indices, space: Subspace) -> Map:
    places, gram = space.project(faces.rows), centered_gram(faces.rows)
    first, second = np.triu_indices(len(faces), 1)
    squares = gram[first, first] + gram[second, second] - 2 * gram[first, second]
    on_map = np.linalg.norm(places[first] - places[second], axis=1)
    pairs = np.column_stack([first, second])
    return Map(faces, numbers, places, pairs, on_map, np.sqrt(np.maximum(squares, 0)))


def _charts(chart: Map, shares: Floats) -> list[Block]:
    faces, labels = chart.faces, np.array(chart.faces.labels)
    names = list(dict.fromkeys(faces.labels))
    colored = 1 < len(names) <= MOST_KEYS
    groups = {name or "No label": labels == name for name in names} if colored else {}
    numbered, pictured = [], []
    for name, members in (groups or {"Faces": np.full(len(faces), True)}).items():
        series = Series(name, chart.places[members, 0], chart.places[members, 1])
        numbered.append(replace(series, texts=[str(number) for number in chart.numbers[members]]))
        pictured.append(replace(series, thumbnails=faces.images[members]))
    x, y = (Axis(f"Score on eigenface {i + 1} ({shares[i]:.1%} of the variance)") for i in (0, 1))
    caption = "The faces on the first two axes: a thumbnail where there is room, else a dot."
    blocks: list[Block] = [Scatter("thumbnails", caption, x, y, pictured, equal=True)]
    if len(faces) <= ALWAYS_WRITTEN:
        caption = "The same map, with the number of each face."
        blocks.append(Scatter("numbers", caption, x, y, numbered, equal=True))
    places = Table(
        "places",
        "Where each face lies.",
        ["Face", "Name", "Score 1", "Score 2"],
        list(zip(chart.numbers, faces.names, *chart.places.T, strict=True)),
        formats={"Score 1": ",.1f", "Score 2": ",.1f"},
        shown=range(min(len(faces), 5)),
    )
    return [*blocks, places]


def _near(chart: Map) -> list[Block]:
    alike, near = chart.in_pixels.argsort()[:PAIRS], chart.on_map.argsort()[:PAIRS]
    typical_pixels, typical_map = np.median(chart.in_pixels), np.median(chart.on_map)
    return [
        Heading("Are faces that look alike close on the map?"),
        Text(
            "Yes: a projection never makes a distance longer. Measured over all pixels, the most "
            f"alike are {_named(chart, alike[0])}, {chart.in_pixels[alike[0]]:,.0f} apart. On the "
            f"map they are {chart.on_map[alike[0]]:,.0f} apart, where the median pair is "
            f"{typical_map:,.0f} apart. Distances are Euclidean, in gray levels."
        ),
        *_pairs(chart, alike, "most_alike", "The pairs that are nearest in pixels."),
        Text(
            "The reverse need not hold, because the map is blind to every other axis. Its closest "
            f"pair, {_named(chart, near[0])}, is {chart.on_map[near[0]]:,.0f} apart on the map and "
            f"{chart.in_pixels[near[0]]:,.0f} in pixels, where the median pair is "
            f"{typical_pixels:,.0f} apart."
        ),
        *_pairs(chart, near, "nearest", "The pairs that are nearest on the map."),
        Numbers({"median_map_distance": typical_map, "median_pixel_distance": typical_pixels}),
    ]


def _far(chart: Map, space: Subspace) -> list[Block]:
    far = chart.on_map.argsort()[::-1][:PAIRS]
    traits = _traits(chart.faces.images)
    links = [_strongest_link(traits, scores) for scores in chart.places.T]
    steps = np.array([-2, 0, 2])
    rows = []
    for axis, scores in enumerate(chart.places.T):
        moved = space.mean + np.outer(steps * space.variances[axis] ** 0.5, space.basis[axis])
        low, high = (
            Picture(chart.faces.images[end], f"face {chart.numbers[end]}")
            for end in (scores.argmin(), scores.argmax())
        )
        rows.append([low, *(Picture(row.reshape(chart.faces.shape)) for row in moved), high])
    return [
        Heading("How do faces that lie far apart differ?"),
        Text(
            f"The farthest pair, {_named(chart, far[0])}, is {chart.on_map[far[0]]:,.0f} apart on "
            f"the map and {chart.in_pixels[far[0]]:,.0f} in pixels. Such faces differ in what the "
            "two eigenfaces show: large areas of light and dark. Of four simple measures, the "
            f"first score goes best with {links[0][0]} (correlation {links[0][1]:.2f}), and the "
            f"second with {links[1][0]} ({links[1][1]:.2f})."
        ),
        *_pairs(chart, far, "farthest", "The pairs that are farthest apart on the map."),
        Grid(
            "The mean moved two standard deviations each way along an axis, between the real "
            "faces at the ends of that axis.",
            rows,
            column_heads=["Lowest", "\N{MINUS SIGN}2 SD", "Mean", "+2 SD", "Highest"],
            row_heads=["Axis 1", "Axis 2"],
        ),
        Numbers({"axis_links": [{"measure": name, "correlation": r} for name, r in links]}),
    ]


def _traits(images: Array) -> dict[str, Floats]:
    """Plain measures of each picture, to put a name to what an axis does."""
    height, width = images.shape[1:3]

    def brightness(part: Array) -> Floats:
        return part.mean(axis=tuple(range(1, part.ndim)), dtype=np.float64)

    whole = brightness(images)
    middle = images[:, height // 4 : height - height // 4, width // 4 : width - width // 4]
    left, top = images[:, :, : (width + 1) // 2], images[:, : (height + 1) // 2]
    return {
        "overall brightness": whole,
        "how much brighter the left is than the right": brightness(left) - whole,
        "how much brighter the top is than the bottom": brightness(top) - whole,
        "how much brighter the middle is than the edge": brightness(middle) - whole,
    }


def _strongest_link(traits: dict[str, Floats], scores: Floats) -> tuple[str, float]:
    with np.errstate(invalid="ignore", divide="ignore"):
        correlations = np.nan_to_num(np.corrcoef(scores, list(traits.values()))[0, 1:])
    best = int(np.abs(correlations).argmax())
    return list(traits)[best], float(correlations[best])


def _named(chart: Map, pair: int) -> str:
    return "faces {} and {}".format(*chart.numbers[chart.pairs[pair]])


def _pairs(chart: Map, pairs: Indices, name: str, caption: str) -> list[Block]:
    numbers, names = chart.numbers, chart.faces.names
    rows = [
        (numbers[a], names[a], numbers[b], names[b], chart.on_map[pair], chart.in_pixels[pair])
        for pair, (a, b) in zip(pairs, chart.pairs[pairs], strict=True)
    ]
    pictures = [Picture(chart.faces.images[i], str(numbers[i])) for i in chart.pairs[pairs].flat]
    formats = {"On the map": ",.1f", "In pixels": ",.1f"}
    return [
        Gallery(caption, pictures, together=2),
        Table(name, "Their distances.", PAIR_HEADER, rows, formats=formats),
    ]
