"""From faces to a folder that holds the report."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib import import_module
from pathlib import Path

from facespace import __version__
from facespace.faces.faceset import FaceSet
from facespace.faces.inputs import Faces, as_faces
from facespace.formats.names import StrPath
from facespace.formats.outputs import Outputs
from facespace.models.face_model import DEFAULT_COMPONENTS
from facespace.parallel import serial_blas_if_small
from facespace.phrases import counted
from facespace.progress import track
from facespace.report.document import Document, Section, Unsupported
from facespace.report.options import TITLE, Options, section_ids
from facespace.report.render import render
from facespace.report.render.layout import lay_out
from facespace.report.render.pdf import render_pdf, require_typst
from facespace.report.render.results import csv_files, results_json
from facespace.report.sampling import reduced
from facespace.report.study import Study

log = logging.getLogger(__name__)

# A report holds several models at once, and needs about 40 bytes for each value in one.
MOST_IN_MODEL = 40_000_000


@dataclass(frozen=True)
class Report:
    """What `write_report` wrote.

    Attributes
    ----------
    page, results : Path
        The page, and its numbers as JSON.
    pdf : Path or None
        The PDF, if one was asked for.
    sections : list of str
        The sections that were written.
    left_out : dict
        For each missing section, what it would need.

    Examples
    --------
    >>> report = fs.write_report(fs.sample()[:20], "report", only="eigenfaces")
    >>> report.page.name
    'index.html'
    """

    page: Path
    results: Path
    pdf: Path | None
    sections: list[str]
    left_out: dict[str, str]


def write_report(
    faces: Faces,
    folder: StrPath,
    *,
    title: str = TITLE,
    author: str = "",
    only: str | Sequence[str] | None = None,
    split: str | None = None,
    components: int | None = None,
    face: str | int | None = None,
    unlabeled: Faces | None = None,
    seed: int = 0,
    pdf: bool = False,
    overwrite: bool = False,
    command: str | None = None,
) -> Report:
    """Explain a set of faces in one page, with its numbers as JSON and CSV.

    Parameters
    ----------
    faces : faces
        A path, a list of paths, a `PhotoSet`, a `FaceSet`, stimuli or an array.
    folder : str or path
        Gets `index.html`, `results.json` and `tables/*.csv`.
    title, author : str
        They head the report.
    only : str or list of str, optional
        The sections to write. By default all that the faces allow.
    split : str, optional
        Fit every model on the training part of this split.
    components : int, optional
        Rebuild faces from this many eigenfaces.
    face : str or int, optional
        The name or number of the face to take apart.
    unlabeled : faces, optional
        More faces, to place and predict.
    seed : int
        For random choices.
    pdf : bool
        Also write `report.pdf`.
    overwrite : bool
        Replace files that are otherwise protected.
    command : str, optional
        What the header gives to reproduce the report.

    Returns
    -------
    Report
        The paths, and the sections that were written and left out.

    Examples
    --------
    >>> report = fs.write_report(fs.sample()[:20], "report", only="eigenfaces")
    >>> report.sections
    ['eigenfaces']
    """
    options = Options(
        title=title,
        author=author,
        only=section_ids(only),
        split=split,
        components=components,
        face=None if face is None else str(face),
        seed=seed,
    )
    if pdf:
        require_typst()
    faces = as_faces(faces)
    inputs = list(faces.photos.files)
    faces = _affordable(faces)
    unlabeled = None if unlabeled is None else as_faces(unlabeled, faces.preparation)
    study = Study(faces, options, unlabeled)
    study.check_options()
    inputs += unlabeled.photos.files if unlabeled else []
    with Outputs(folder, overwrite=overwrite, inputs=inputs) as outputs:
        outputs.retire("tables/*.csv", "report.pdf")
        document = compose(study, command or _python_call(options))
        sections = lay_out(document)
        html = render("page.html", document=document, sections=sections)
        page = outputs.write("index.html", html)
        results = outputs.write("results.json", results_json(document))
        for name, data in csv_files(document):
            outputs.write(name, data)
        paper = outputs.write("report.pdf", render_pdf(document, sections)) if pdf else None
    return Report(page, results, paper, list(document.sections), dict(document.left_out))


def _affordable(faces: FaceSet) -> FaceSet:
    """Reduce very large faces, unless their size was chosen."""
    frame, (count, values) = faces.preparation, faces.rows.shape
    chosen = frame.stretches or frame.aligned or frame.source_size not in (None, frame.size)
    if chosen or min(count, DEFAULT_COMPONENTS) * values <= MOST_IN_MODEL:
        return faces
    smaller = reduced(faces)
    log.warning(
        "The report uses these %dx%d faces at %dx%d, to save memory. --size chooses another size.",
        *frame.size,
        *smaller.preparation.size,
    )
    return smaller


def compose(study: Study, command: str) -> Document:
    """Build the chosen sections, leaving out those that the data cannot support."""
    options = study.options
    # On small sets BLAS threads only wait for each other, which on a busy machine takes long.
    with serial_blas_if_small(len(study.faces)):
        chosen = track(options.only, "Writing sections", len(options.only))
        built = {id_: _section(id_, study) for id_ in chosen}
    return Document(
        options.title,
        options.author,
        _facts(study),
        command,
        sections={id_: found for id_, found in built.items() if isinstance(found, Section)},
        left_out={id_: found for id_, found in built.items() if isinstance(found, str)},
    )


def _section(id_: str, study: Study) -> Section | str:
    """The section, or else what it would need."""
    try:
        return import_module(f"facespace.report.sections.{id_}").build(study)
    except Unsupported as needs:
        return str(needs)


def _facts(study: Study) -> dict[str, str]:
    faces = study.faces
    extra = f"; {len(study.unlabeled):,} more without labels" if study.unlabeled else ""
    return {
        "Data": f"{faces.photos.origin}: {counted(len(faces), 'face')}, {faces.preparation}{extra}",
        "Split": _split_in_words(study),
        "Seed": str(study.options.seed),
        "Software": f"facespace {__version__}",
    }


def _split_in_words(study: Study) -> str:
    try:
        train, test = map(len, study.parts)
    except Unsupported:
        return "None, as the faces are too few to hold any out."
    sizes = f"{train:,} faces for training and {test:,} held out"
    if study.options.split:
        return f"{study.split}, which gives {sizes}."
    whole = "each label" if any(study.faces.labels) and not study.holds_out_labels else "the set"
    return f"{study.split} of {whole}, which gives {sizes}. Descriptive figures use both parts."


def _python_call(options: Options) -> str:
    usual = asdict(Options())
    chosen = [f", {key}={value!r}" for key, value in asdict(options).items() if value != usual[key]]
    return f"facespace.write_report(faces, folder{''.join(chosen)})"
