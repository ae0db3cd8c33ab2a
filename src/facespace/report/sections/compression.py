"""Faces rebuilt from a few scores: how many it takes, what is lost and what is stored."""

import logging
import math

import numpy as np

from facespace.arrays import Array, Floats, Indices, evenly_spaced
from facespace.faces.faceset import FaceSet
from facespace.linear.subspace import Subspace
from facespace.models.face_model import FaceModel
from facespace.phrases import counted, joined
from facespace.report.document import (
    Axis,
    Block,
    Grid,
    Heading,
    Lines,
    Note,
    Numbers,
    Picture,
    ResultTable,
    Section,
    Series,
    Text,
    Unsupported,
)
from facespace.report.rebuilding import beside_originals
from facespace.report.sampling import component_steps
from facespace.report.sections import coded_bytes, one_face
from facespace.report.study import Study

log = logging.getLogger(__name__)

HELD_OUT_COMPONENTS = 20
DIFFERENCE_GAIN = 2
FACES_IN_STAGES = 3


def build(study: Study) -> Section:
    model, asked = study.eigenfaces, study.options.components
    kept = model.truncated(asked or study.components_needed[0.9] or model.components)
    blocks = _possible_images(len(model.mean))
    if asked and asked > kept.components:
        log.warning("%d components were asked for, but the faces have %d.", asked, kept.components)
        blocks.append(Note(f"Of the {asked:,} eigenfaces asked for, {kept.components:,} exist."))
    blocks += [*_how_many(study, kept.subspace), *_rebuilt(study, kept)]
    blocks += one_face.blocks(study, kept.subspace)
    for what, part in ("faces that the model never saw", _held_out), ("bytes", coded_bytes.blocks):
        try:
            blocks += part(study)
        except Unsupported as needs:
            blocks.append(Note(f"The part on {what} is left out. It needs {needs}."))
    return Section("Compression", blocks)


def _possible_images(values: int) -> list[Block]:
    digits = math.floor(values * math.log10(256)) + 1
    lead = 10 ** (values * math.log10(256) % 1)
    return [
        Heading("How many different images are possible?"),
        Text(
            f"Each of the {values:,} numbers in an image takes one of 256 levels, so there are "
            f"256^{values} = 2^{8 * values} images of this size: about {lead:.2f} "
            f"\N{MULTIPLICATION SIGN} 10^{digits - 1}, a number with {digits:,} digits. Almost "
            "none of them is a face. That is why a face can be told with far fewer numbers: keep "
            "its scores on the first k eigenfaces, and rebuild it as the mean plus each eigenface "
            "times its score."
        ),
        Numbers({"possible_images_log2": 8 * values, "possible_images_digits": digits}),
    ]


def _discarded(space: Subspace, variances: Floats) -> float:
    """The sum of the variances beyond the given leading ones."""
    return max(0.0, space.total_variance - float(variances.sum()))


def _per_pixel(discarded: float, faces: FaceSet) -> float:
    """The mean squared error that a discarded variance stands for, as variances divide by n - 1."""
    count, values = faces.rows.shape
    return discarded * (count - 1) / count / values


def _how_many(study: Study, kept: Subspace) -> list[Block]:
    faces, needed, used = study.described, study.components_needed, kept.components
    count, values = faces.rows.shape

    def row(goal: str, components: int) -> tuple[str, int, float, float, float, int, float]:
        lost = _discarded(kept, study.spectrum[:components])
        stored = components * count + components * values + values
        share, error = 1 - lost / kept.total_variance, _per_pixel(lost, faces)
        return goal, components, share, lost, error, stored, stored / (count * values)

    rows = [row(f"{share:.0%}", components) for share, components in needed.items() if components]
    _, _, share, lost, error, stored, ratio = chosen = row("Chosen", used)
    if used != needed[0.9]:
        rows.append(chosen)
    beyond = f"more than {len(study.spectrum):,}"
    answers = [f"{f'{k:,}' if k else beyond} for {goal:.0%}" for goal, k in needed.items()]
    header = [
        "Goal",
        "k",
        "Kept",
        "Discarded variance",
        "Error per pixel",
        "Numbers stored",
        "Size",
    ]
    return [
        Heading("How many eigenfaces keep 90% of the variance?"),
        Text(
            f"It takes {joined(answers)}. The error of leaving out the rest is the sum of their "
            f"eigenvalues. With k = {used:,}, which keeps {share:.2%}, that sum is {lost:,.2f}. "
            f"Times {count - 1:,}/{count:,} and divided by the {values:,} numbers in a face, it is "
            f"the mean squared error per pixel, {error:,.2f}."
        ),
        Text(
            f"A face is then {counted(used, 'score')} instead of {values:,} numbers, but the "
            f"eigenfaces and the mean must be kept too. For these faces that is {used * count:,} "
            f"scores, {used * values:,} numbers for the eigenfaces and {values:,} for the mean: "
            f"{stored:,} in all, or {ratio:.1%} of the original {count * values:,}."
        ),
        ResultTable(
            "counts",
            "What each share of the variance costs. The numbers stored include the eigenfaces and "
            "the mean; the size compares them with the original pixels.",
            header,
            rows,
            formats={"Kept": ".2%", header[3]: ",.2f", header[4]: ",.2f", "Size": ".1%"},
        ),
        Numbers(
            {
                "components_for": {f"{goal:.0%}": k for goal, k in needed.items()},
                "components": used,
                "discarded_variance": lost,
                "mse": error,
                "numbers_stored": stored,
                "numbers_original": count * values,
            }
        ),
    ]


def _numbers(indices: Indices) -> list[str]:
    return [f"face {index + 1}" for index in indices]


def _rebuilt(study: Study, kept: FaceModel) -> list[Block]:
    typical = _per_pixel(_discarded(kept.subspace, kept.variances), study.described) ** 0.5
    lost = (
        "Pose, lighting and outline come first. What is lost is what few faces share: sharp edges, "
        "glints and texture. So a rebuilt face is smoother, nearer to the mean, and may carry a "
        "faint trace of someone else's glasses or hair."
        if typical > 0.05
        else "These are all the axes there are, so the faces come back as they were."
    )
    return [
        Heading("How do the rebuilt faces differ from the originals?"),
        Text(
            f"With {counted(kept.components, 'eigenface')}, a pixel is off by {typical:.1f} gray "
            f"levels (root mean square). {lost}"
        ),
        *beside_originals(
            kept, study.described, _numbers(study.described_indices), what="face", key="mse_each"
        ),
        _stages(study, kept.components),
        Numbers({"rms_error": typical}),
    ]


def _stages(study: Study, used: int) -> Grid:
    model = study.eigenfaces
    counts = sorted({min(k, model.components) for k in (1, 5, 10, 25, used, 2 * used)})
    chosen = study.described_indices[evenly_spaced(len(study.described), FACES_IN_STAGES)]
    images = study.faces[chosen].images
    scores = model.project(images)
    stages = np.stack([model.reconstruct(scores[:, :k]) for k in counts], axis=1)
    rows: list[list[Picture | None]] = []
    for image, versions in zip(images, stages, strict=True):
        rows.append([Picture(image), *map(Picture, versions)])
        rows.append([None, *(Picture(128 + DIFFERENCE_GAIN * (image - v)) for v in versions)])
    return Grid(
        "Faces rebuilt from more and more eigenfaces. Below each is the original minus the rebuilt "
        f"face, amplified {DIFFERENCE_GAIN} times; mid-gray is no error.",
        rows,
        column_heads=["Original", *(f"k = {k}" for k in counts)],
        row_heads=[head for index in chosen for head in (f"Face {index + 1}", "Difference")],
    )


def _errors(space: Subspace, faces: FaceSet) -> Floats:
    """The squared error per pixel for k = 1, 2, ...: each score takes away its own square."""

    def summed(block: Array, _: slice) -> Floats:
        whole = sum(np.square(row - space.mean).sum() for row in block)
        return whole - np.square(space.project(block)).sum(axis=0).cumsum()

    return np.maximum(np.sum(list(faces.rows.map(summed)), axis=0), 0) / math.prod(faces.rows.shape)


def _held_out(study: Study) -> list[Block]:
    space, train, test = study.train_eigenfaces.subspace, study.train, study.test
    counts = np.arange(1, space.components + 1)
    seen = [_per_pixel(_discarded(space, space.variances[:k]), train) for k in counts]
    unseen = _errors(space, test)
    few = study.train_eigenfaces.truncated(HELD_OUT_COMPONENTS)
    last = few.components - 1
    skipped = {3, 4, 6, 7, 8, 9, 12} if space.components > HELD_OUT_COMPONENTS else set()
    return [
        Heading("Faces that the model never saw"),
        Text(
            f"Eigenfaces fit their own faces best. Here they come from the {len(train):,} training "
            f"faces and rebuild {counted(len(test), 'held-out face')}. At k = {few.components} the "
            f"squared error per pixel is {seen[last]:,.2f} on the training faces and "
            f"{unseen[last]:,.2f} on the held-out ones. Errors are taken before rounding or "
            "clipping to the range of 0 to 255."
        ),
        *beside_originals(
            few, test, _numbers(study.parts[1]), what="held-out face", key="held_out_mse_each"
        ),
        Lines(
            "errors",
            "The reconstruction error against the number of eigenfaces.",
            Axis("Eigenfaces, k"),
            Axis("Squared error per pixel", low=0),
            [Series("Training faces", counts, seen), Series("Held-out faces", counts, unseen)],
        ),
        ResultTable(
            "errors",
            "The mean squared error per pixel.",
            ["k", "Training", "Held out"],
            list(zip(counts, seen, unseen, strict=True)),
            formats={"Training": ",.2f", "Held out": ",.2f"},
            shown=[k - 1 for k in component_steps(space.components) if k not in skipped],
            bold=[last],
        ),
        Numbers({"held_out_components": few.components, "held_out_mse": unseen[last]}),
    ]
