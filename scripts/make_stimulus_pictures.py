"""Draw the pictures of docs/stimuli.md. Give the folder of the London set's front photos."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

import facespace as fs
from facespace.imaging.montage import montage

PICTURES = Path(__file__).parents[1] / "docs/pictures"


def save(name: str, images: dict[str, np.ndarray], columns: int) -> None:
    sheet = montage(list(images.values()), columns=columns, captions=list(images))
    Image.fromarray(sheet).save(PICTURES / f"{name}.jpg", quality=85)


def main(folder: Path) -> None:
    photos = fs.open_photos(folder, labels=f"{folder.parent / 'london_info.csv'}:face_gender")
    small = fs.reframe(photos, align="procrustes", crop=0.27, size=(280, 330))
    first, second, third = (small[f"{number}_03"] for number in ("009", "030", "099"))
    means = fs.averages(small)
    ends = means["female"], means["male"]

    def shown(stimulus: fs.Stimulus) -> np.ndarray:
        return fs.reframe(stimulus, size=(140, 165))[0].pixels

    frames = fs.morph(first, third, 6, span=(-0.25, 1))
    save("morph", {f"{x.steps[-1]['share']:.0%}": shown(x) for x in frames}, 6)

    moved = {"photo": third}
    for amounts in (
        {"shape": -1},
        {"shape": 1},
        {"color": -1},
        {"color": 1},
        {"shape": 1, "color": 1},
    ):
        caption = ", ".join(f"{name} {amount}" for name, amount in amounts.items())
        moved[caption] = fs.transform(third, *ends, **amounts)[0]
    save("transform", {caption: shown(face) for caption, face in moved.items()}, 6)

    names = "face", "head", "face,ears,neck", "oval", "upper", "eyes,brows,nose,mouth"
    parts = {name: fs.mask(second, region=name)[0] for name in names}
    parts |= {"A": first, "B": second}
    for name in "face", "lower", "eyes,brows":
        parts[f"A with B's {name}"] = fs.morph(first, second, 2, region=name, match_skin=True)[1]
    parts["eyes, inverted"] = fs.mask(first, region="eyes", invert=True)[0]
    save("regions", {caption: shown(face) for caption, face in parts.items()}, 6)

    model = fs.appearance_model(fs.load(folder, color=True, size=(140, 172)))
    save("random", {face.name: face.pixels for face in fs.synthesize(model, 12)}, 6)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
