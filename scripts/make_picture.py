"""Draw the README's picture from the bundled faces."""

from pathlib import Path

import numpy as np
from PIL import Image

import facespace as fs
from facespace.imaging.montage import montage, stretch

TARGET = Path(__file__).parents[1] / "docs/picture.png"


def main() -> None:
    train, test = fs.sample().split("first:8")
    eigen = fs.eigenfaces(train)
    model = fs.appearance_model(train)
    shapes = model.shape.components
    face = test["s30/9.pgm"]
    scores = model.project(face)[0]
    counts = (1, 2, 5, 10, 20, 50, 100)

    pictures = [eigen.mean.reshape(train.shape)]
    pictures += [stretch(axis).reshape(train.shape) for axis in eigen.basis[:7]]
    captions = ["mean", *(f"eigenface {number}" for number in range(1, 8))]
    for count in counts:
        kept = np.r_[scores[:count], scores[shapes : shapes + count]]
        pictures.append(model.truncated(count, count).reconstruct(kept))
        captions.append(f"{2 * count} numbers")
    pictures.append(face.images[0])
    captions.append("unseen photo")
    small = model.truncated(10, 10)
    pictures += list(small.reconstruct(small.sample(8)))
    captions += ["synthetic"] * 8
    Image.fromarray(montage(pictures, columns=8, captions=captions)).save(TARGET, optimize=True)


if __name__ == "__main__":
    main()
