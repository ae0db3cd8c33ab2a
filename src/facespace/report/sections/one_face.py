"""The part of `compression` that takes one face apart into its coefficients."""

import numpy as np

from facespace.imaging.montage import stretch
from facespace.linear.subspace import Subspace
from facespace.phrases import counted
from facespace.report.document import (
    Axis,
    Bars,
    Block,
    Code,
    Heading,
    Numbers,
    Picture,
    PictureSet,
    ResultTable,
    Text,
)
from facespace.report.study import Study
from facespace.report.wording import face_name

TERMS_DRAWN = 7
MOST_BARS = 50


def blocks(study: Study, space: Subspace) -> list[Block]:
    index, shape = study.chosen_face, study.faces.shape
    image, name = study.faces[[index]].images[0], study.faces.names[index]
    called = face_name(study.faces, index)
    scores = space.project(image[None])[0]
    again = space.reconstruct(scores).reshape(shape)
    error = np.mean(np.square(again - image, dtype=np.float64))
    numbers = np.arange(1, len(scores) + 1)
    largest = int(np.abs(scores).argmax())
    terms = [
        Picture(
            stretch(score * axis.reshape(shape)), f"{score:+,.0f} \N{MULTIPLICATION SIGN} u{number}"
        )
        for number, score, axis in zip(numbers[:TERMS_DRAWN], scores, space.basis, strict=False)
    ]
    return [
        Heading("One face taken apart"),
        Text(
            f"F{called[1:]} is the mean plus some amount of each eigenface. Those "
            "amounts, its scores or coefficients, are its place in face space. The largest in "
            f"size is {scores[largest]:+,.1f}, on eigenface {largest + 1}. Adding up "
            f"{counted(len(scores), 'term')} leaves a squared error of {error:,.2f} per pixel."
        ),
        PictureSet(
            "The first terms of the sum: the mean, then each eigenface times its coefficient, "
            "scaled to run from 0 to 255. A negative coefficient gives the eigenface's negative.",
            [Picture(space.mean.reshape(shape), "mean"), *terms],
        ),
        PictureSet(
            "The face and the whole sum.",
            [Picture(image, called), Picture(again, f"from {counted(len(scores), 'coefficient')}")],
            size="large",
            together=2,
        ),
        Bars(
            "coefficients",
            "How much of each leading eigenface it contains.",
            Axis("Eigenface"),
            Axis("Coefficient"),
            [str(number) for number in numbers[:MOST_BARS]],
            {"Coefficient": scores[:MOST_BARS]},
        ),
        ResultTable(
            "coefficients",
            "Its coefficients, also in standard deviations of all the faces' scores.",
            ["Eigenface", "Coefficient", "In deviations"],
            list(zip(numbers, scores, scores / np.sqrt(space.variances), strict=True)),
            formats={"Coefficient": ",.2f", "In deviations": ".2f"},
        ),
        Code("compression.one_face", {"index": index}),
        Numbers({"face": {"number": index + 1, "name": name, "scores": scores, "mse": error}}),
    ]
