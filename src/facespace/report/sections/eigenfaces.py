"""The mean face, the eigenfaces and their spectrum."""

import numpy as np

from facespace.imaging.montage import stretch
from facespace.phrases import counted
from facespace.report.document import (
    Axis,
    Block,
    Guide,
    Heading,
    Lines,
    Numbers,
    Picture,
    PictureSet,
    ResultTable,
    Section,
    Series,
    Text,
)
from facespace.report.sampling import MOST_DRAWN, component_steps, sampling_note
from facespace.report.study import Study

ROWS_IN_FULL = 12


def build(study: Study) -> Section:
    space, shape = study.eigenfaces.subspace, study.faces.shape
    count, values = study.described.rows.shape
    shares = study.spectrum / space.total_variance
    drawn = [
        Picture(stretch(axis.reshape(shape)), f"{index + 1}: {shares[index]:.1%}")
        for index, axis in enumerate(space.basis[:MOST_DRAWN])
    ]
    return Section(
        "Eigenfaces",
        [
            Text(
                f"Principal component analysis subtracts the mean from the {study.described_as} "
                "and finds the directions in which what remains varies most: the eigenvectors of "
                f"the {values:,} by {values:,} covariance matrix. Each has one entry per pixel, so "
                "it can be drawn, and is called an eigenface. Its eigenvalue is the variance of "
                "the faces along it."
            ),
            PictureSet("The mean face.", [Picture(space.mean.reshape(shape))], size="large"),
            Text(
                f"About their mean, {count:,} faces of {values:,} numbers span at most "
                f"{counted(min(count - 1, values), 'direction')}; every further eigenvalue is "
                f"zero. The first eigenface alone holds {shares[0]:.1%} of the variance. Early "
                "eigenfaces tend to show broad changes such as lighting and hair, and later ones "
                "fine detail and noise."
            ),
            PictureSet(
                "The eigenfaces in order, with each one's share of the variance. Each is scaled "
                "to run from 0 to 255. Its sign is arbitrary: the negative is the same axis.",
                drawn,
                size="medium" if len(drawn) > 4 else "large",
            ),
            *sampling_note(len(drawn), len(shares), "eigenfaces"),
            *_spectrum(study),
        ],
    )


def _spectrum(study: Study) -> list[Block]:
    variances, total = study.spectrum, study.eigenfaces.subspace.total_variance
    numbers = np.arange(1, len(variances) + 1)
    shares = variances / total
    cumulative = np.cumsum(shares)
    leading = f" The first 10 make up {cumulative[9]:.1%} of it." if len(variances) > 10 else ""
    marked = [count - 1 for count in study.components_needed.values() if count]
    steps = [step - 1 for step in component_steps(len(variances))]
    shown = sorted({*range(min(ROWS_IN_FULL, len(variances))), *steps, *marked})
    return [
        Heading("The spectrum"),
        Text(
            f"The eigenvalues add up to the total variance, {total:,.0f}.{leading} Variances "
            "are in squared gray levels and divide by the number of faces less one."
        ),
        Lines(
            "eigenvalues",
            "The eigenvalues, largest first, on a logarithmic scale.",
            Axis("Eigenface"),
            Axis("Eigenvalue", log=True),
            [Series("Eigenvalue", numbers, variances)],
        ),
        Lines(
            "cumulative",
            "The share of the variance that the first k eigenfaces hold.",
            Axis("Eigenfaces, k"),
            Axis("Variance kept", percent=True, low=0, high=1),
            [Series("Variance kept", numbers, cumulative)],
            guides=[Guide("90%", y=0.9)],
        ),
        ResultTable(
            "spectrum",
            "The eigenvalues and their cumulative share. Bold rows first reach 90, 95 and 98%.",
            ["Eigenface", "Eigenvalue", "Share", "Cumulative"],
            list(zip(numbers, variances, shares, cumulative, strict=True)),
            formats={"Eigenvalue": ",.2f", "Share": ".2%", "Cumulative": ".2%"},
            shown=shown,
            bold=marked,
        ),
        Numbers({"faces": len(study.described), "variances": variances, "total_variance": total}),
    ]
