"""Draw the picture of docs/recognition.md. Give the folder of the London set's front photos."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from facespace.cli.main import main as facespace

PICTURE = Path(__file__).parents[1] / "docs/pictures/identify.jpg"
ENROLLED = {"025": "Amara", "004": "Ben", "001": "Clara"}


def main(folder: Path) -> None:
    photos = [Image.open(folder / f"{number}_03.jpg") for number in ("025", "030", "004")]
    together = np.hstack([photo.crop((225, 150, 1125, 1250)).reduce(3) for photo in photos])
    with tempfile.TemporaryDirectory() as work:
        model, photo = f"{work}/model", f"{work}/photo.png"
        for number, name in ENROLLED.items():
            facespace(["enroll", model, str(folder / f"{number}_03.jpg"), "--label", name])
        Image.fromarray(together).save(photo)
        facespace(["identify", model, photo, "-o", f"{work}/answers"])
        Image.open(f"{work}/answers/marked/photo.jpg").save(PICTURE, quality=82)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
