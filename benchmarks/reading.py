"""Reading public sets in their own layouts.

Each row is `fs.open_photos` on made-up files, which lists, labels and marks the photos but decodes
none. The peer for pixels is the usual recipe: `csv.reader`, then `numpy.array(cell.split())`.
"""

import csv
import io
import logging
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

import numpy as np
from PIL import Image

import facespace as fs
from benchmarks.harness import Row, duration, seconds

PHOTOS = 20_000
PIXEL_ROWS = 5_000


def _write_files() -> None:
    random, jpeg = np.random.default_rng(0), io.BytesIO()
    Image.fromarray(fs.sample().images[0]).save(jpeg, "JPEG")
    names = [f"{number:06}.jpg" for number in range(PHOTOS)]
    with zipfile.ZipFile("images.zip", "w") as archive:
        for name in names:
            archive.writestr(name, jpeg.getvalue())
    tables = {
        "attributes.txt": ([f"A{n}" for n in range(40)], random.choice([-1, 1], (PHOTOS, 40))),
        "points.txt": (
            [f"{p}_{a}" for p in "abcde" for a in "xy"],
            random.integers(9, 80, (PHOTOS, 10)),
        ),
    }
    for file, (header, values) in tables.items():
        rows = [header, *([name, *row] for name, row in zip(names, values.tolist(), strict=True))]
        Path(file).write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))
    cells = [" ".join(map(str, face.flat)) for face in fs.sample().resized((48, 48)).images]
    lines = (f"{n % 7},{cells[n % len(cells)]},Training\n" for n in range(PIXEL_ROWS))
    Path("pixels.csv").write_text("emotion,pixels,Usage\n" + "".join(lines))


def _usual_recipe() -> object:
    with Path("pixels.csv").open(newline="") as file:
        return np.array([np.array(row[1].split(), np.uint8) for row in list(csv.reader(file))[1:]])


def run() -> Iterator[Row]:
    logging.getLogger("facespace").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        _write_files()
        for work, options in (
            ("", {}),
            (", with 40 attributes as in CelebA", {"labels": "attributes.txt:A3"}),
            (", with 5 landmarks as in CelebA", {"landmarks": "points.txt"}),
        ):
            took = seconds(lambda options=options: fs.open_photos("images.zip", **options))
            yield Row(f"A zip of {PHOTOS:,} photos{work}", duration(took))
        took = seconds(lambda: fs.open_photos("pixels.csv"))
        peer = f"the usual recipe: {duration(seconds(_usual_recipe))}"
        yield Row(f"{PIXEL_ROWS:,} faces of 48x48 in a CSV, as in FER2013", duration(took), peer)
