"""Every command and function.

Each command runs in a new process on 100 faces of 92x112 (10 people), on 1,000 (100 people, made
by shifting and mirroring the sample), and on 12 color JPEGs of 12 megapixels (3 people). "First"
is the first run on that input, and "again" a second one. For a function, "first" is its first call
in a new process, imports included, and "again" the next call. Times are in seconds.
The first rows give the work that no command can avoid, on all cores and without start-up.
"""

import functools
import json
import shlex
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path

import facespace as fs
from benchmarks.harness import FACESPACE, Row, command_seconds, duration, process, seconds

INPUTS = ("small", "large", "photos")
COMMANDS = [
    "info DATA",
    "fit DATA -o eigen.model",
    "fit DATA --method fisher -o fisher.model",
    "fit DATA --method appearance -o appearance.model",
    "export eigen.model -o OUT.mat",
    "project eigen.model DATA -o OUT.csv",
    "reconstruct appearance.model DATA -o OUT",
    "synthesize appearance.model -o OUT",
    "compress appearance.model DATA --bytes 128 -o coded",
    "decompress appearance.model coded -o OUT",
    "evaluate DATA --method eigen",
    "evaluate DATA",
    "enroll people.model DATA",
    "identify people.model DATA",
    "forget people.model s1",
    "landmarks DATA -o OUT",
    "align DATA -o OUT",
    "average DATA -o mean.png",
    "morph DATA/s1/1.jpg DATA/s2/1.jpg --steps 5 -o OUT",
    "transform DATA/s1 --from DATA/s2 --to DATA/s3 -o OUT",
    "caricature DATA/s1 -o OUT",
    "symmetrize DATA/s1 -o OUT",
    "mask DATA/s1 -o OUT",
    "equalize DATA/s1 -o OUT",
    "measure DATA -o OUT.csv",
    "montage DATA/s1 -o OUT.png",
    "report DATA -o OUT",
]


class Functions:
    """Each public function on one input. What a function needs is made before it is timed."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def calls(self) -> dict[str, Callable[[], Callable[[], object]]]:
        def on_faces(name: str, **options: object) -> Callable[[], Callable[[], object]]:
            return lambda: self._deferred(name, fs.load(self.folder), **options)

        def on_model(kind: str, method: str) -> Callable[[], object]:
            faces = fs.load(self.folder)
            return functools.partial(getattr(getattr(fs, kind)(faces), method), faces)

        return {
            "load": lambda: self._deferred("load", self.folder),
            "eigenfaces": on_faces("eigenfaces"),
            "fisherfaces": on_faces("fisherfaces"),
            "random_projection": on_faces("random_projection"),
            "appearance_model": on_faces("appearance_model"),
            "FaceModel.project": lambda: on_model("eigenfaces", "project"),
            "AppearanceModel.project": lambda: on_model("appearance_model", "project"),
            "evaluate": on_faces("evaluate"),
            "enroll": on_faces("enroll"),
            "measure": on_faces("measure"),
            "average": on_faces("average"),
            "load_model": lambda: self._deferred("load_model", "appearance.model"),
        }

    @staticmethod
    def _deferred(name: str, *arguments: object, **options: object) -> Callable[[], object]:
        return lambda: getattr(fs, name)(*arguments, **options)


def make_inputs(root: Path) -> None:
    import numpy as np
    from PIL import Image

    def save(image: Image.Image, name: str, person: int, number: int) -> None:
        folder = root / name / "DATA" / f"s{person + 1}"
        folder.mkdir(parents=True, exist_ok=True)
        image.save(folder / f"{number + 1}.jpg", quality=92)

    faces = fs.sample().images.reshape(40, 10, 112, 92)
    for person in range(100):
        for number, face in enumerate(faces[person % 40]):
            copy = [face, np.fliplr(face), np.roll(face, 3, axis=0)][person // 40]
            for name in INPUTS[person >= 10 : 2]:
                save(Image.fromarray(copy), name, person, number)
    grain = np.random.default_rng(0).integers(0, 8, (4000, 3000, 3), dtype=np.uint8)
    for person in range(3):
        for number, face in enumerate(faces[person, :4]):
            photo = Image.new("L", (3000, 4000), 80)
            photo.paste(Image.fromarray(face).resize((1380, 1680), 3), (600 + 99 * number, 900))
            tinted = (np.asarray(photo)[..., None] * np.float32([0.96, 0.8, 0.7])).astype(np.uint8)
            save(Image.fromarray(tinted + grain), "photos", person, number)


def time_command(line: str) -> list[float]:
    """Two runs from the same state, so that the second does the same work."""
    words = shlex.split(line.replace("OUT", f"{line.split()[0]}-output"))
    written = words[words.index("-o") + 1] if "-o" in words else None
    gallery = Path("people.model")
    before = gallery.read_bytes() if gallery.exists() else None
    times = []
    for _ in range(2):
        if written:
            shutil.rmtree(written, ignore_errors=True)
        gallery.write_bytes(before) if before else gallery.unlink(missing_ok=True)
        times.append(process([FACESPACE, *words, *["--overwrite"] * bool(written)]).seconds)
    return times


def time_function(name: str) -> list[float]:
    root = str(Path(__file__).parents[1])
    script = f"import sys; sys.path.append({root!r}); from {__name__} import twice; twice({name!r})"
    return json.loads(process([sys.executable, "-c", script]).output)


def twice(name: str) -> None:
    call, times = Functions("DATA").calls()[name](), []
    for _ in range(2):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    print(json.dumps(times))


def unavoidable_work() -> dict[str, float]:
    """The seconds that the steps which every method shares take on DATA."""
    import cv2
    import numpy as np

    from facespace.formats.images import encode_png
    from facespace.landmarks.detection.search import find_face
    from facespace.linear.products import centered_gram
    from facespace.parallel import map_threads

    photos, faces = fs.open_photos("DATA"), fs.load("DATA")
    pixels = [photo.read() for photo in photos]
    places = np.indices(pixels[0].shape[:2], np.float32) + np.float32(0.3)

    def warp_all() -> None:
        for image in pixels:
            cv2.remap(image.astype(np.float32), places[1], places[0], cv2.INTER_CUBIC)

    steps = {
        "Decoding every photo whole": lambda: list(photos.read_each(fs.Photo.read)),
        "Finding each face with the two networks": lambda: list(map_threads(find_face, pixels)),
        "The Gram matrix of the prepared faces": lambda: centered_gram(faces.rows),
        "Warping every photo once, bicubic": warp_all,
        "Encoding every photo as PNG": lambda: list(map_threads(encode_png, pixels)),
    }
    return {name: seconds(step, 0.2) for name, step in steps.items()}


def run() -> Iterator[Row]:
    ours = command_seconds([FACESPACE, "--help"])
    numpy = command_seconds([sys.executable, "-c", "import numpy"])
    peer = f"`import numpy` {duration(numpy)}"
    yield Row("`facespace --help`", duration(ours), peer, "that plus 0.1 s", ours <= numpy + 0.1)
    yield Row("*First, again*", "*100 faces; 1,000 faces; 12 photos*")
    work = [(f"`{line}`", time_command, line) for line in COMMANDS]
    work += [(f"`fs.{name}`", time_function, name) for name in Functions("").calls()]
    with tempfile.TemporaryDirectory() as root:
        make_inputs(Path(root))
        floors = []
        for name in INPUTS:
            with chdir(Path(root, name)):
                floors.append(unavoidable_work())
        for step in floors[0]:
            yield Row(step, "; ".join(f"{each[step]:.2f}" for each in floors))
        for title, measure, what in work:
            cells = []
            for name in INPUTS:
                with chdir(Path(root, name)):
                    cells.append(", ".join(f"{taken:.2f}" for taken in measure(what)))
            yield Row(title, "; ".join(cells))
