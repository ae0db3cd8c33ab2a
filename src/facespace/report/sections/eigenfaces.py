"""The mean face, the eigenfaces and their spectrum."""

import numpy as np

from facespace.imaging.montage import stretch
from facespace.report.document import (
    Axis,
    Gallery,
    Guide,
    Heading,
    Lines,
    Numbers,
    Picture,
    Section,
    Series,
    Table,
    Text,
)
from facespace.report.study import MOST_DRAWN, Study, sampling_note


def build(study: Study) -> Section:
    space, shape = study.eigenfaces.subspace, study.faces.shape
    numbers = np.arange(1, space.components + 1)
    shares = space.variances / space.total_variance
    cumulative = np.cumsum(shares)
    drawn = [
        Picture(stretch(axis.reshape(shape)), str(number))
        for number, axis in enumerate(space.basis[:MOST_DRAWN], 1)
    ]
    return Section(
        "Eigenfaces",
        [
            Text(f"The first eigenface holds {shares[0]:.1%} of the variance."),
            Gallery("The mean face.", [Picture(space.mean.reshape(shape))], size="large"),
            Gallery("The eigenfaces, each scaled to run from 0 to 255.", drawn),
            *sampling_note(len(drawn), space.components, "eigenfaces"),
            Heading("The spectrum"),
            Lines(
                "cumulative",
                "The share of the variance that the first k eigenfaces hold.",
                Axis("Eigenfaces, k"),
                Axis("Variance kept", percent=True, low=0, high=1),
                [Series("Cumulative share", numbers, cumulative)],
                guides=[Guide("90%", y=0.9)],
            ),
            Table(
                "spectrum",
                "Eigenvalues and their running share of the total variance.",
                ["Eigenface", "Eigenvalue", "Share", "Cumulative"],
                list(zip(numbers, space.variances, shares, cumulative, strict=True)),
                formats={"Eigenvalue": ",.2f", "Share": ".2%", "Cumulative": ".2%"},
            ),
            Numbers({"variances": space.variances, "total_variance": space.total_variance}),
        ],
    )
