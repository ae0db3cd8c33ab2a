"""Draw the pictures of docs/tutorial.md. Give the folder of the London set's front photos."""

import sys
from pathlib import Path

from PIL import Image

import facespace as fs

PICTURES = Path(__file__).parents[1] / "docs/pictures"
AMOUNTS = -2, -1, 0, 1, 2


def save(name: str, figure: fs.Montage) -> None:
    Image.fromarray(figure.pixels).save(PICTURES / f"tutorial-{name}.jpg", quality=82)


def main(folder: Path) -> None:
    faces = fs.load(folder, labels=folder.parent / "london_info.csv", color=True)
    model = fs.appearance_model(faces, traits="face_age", control="face_gender")
    print(model.traits["face_age"])
    ends = fs.axis_ends(model, "face_age")
    aged = [
        fs.transform(folder / f"{number}_03.jpg", *ends, shape=amount, color=amount)[0]
        for number in ("001", "042")
        for amount in AMOUNTS
    ]
    captions = [f"{amount:+}" if amount else "0" for amount in AMOUNTS] * 2
    framed = fs.reframe(aged, crop=0.2, size="300x400")
    save("age", fs.montage(framed, columns=5, captions=captions, width="760px", dpi=110))

    six = sorted(folder.glob("00[1-6]_03.jpg"))
    photos = fs.reframe(six, align="procrustes", crop=0.1, size="300x400")
    matched = fs.equalize(fs.mask(photos), match="histogram", gray=True, scrambled=True)
    save("matched", fs.montage([photos, matched], columns=6, width="720px", dpi=110))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
