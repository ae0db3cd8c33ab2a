"""From faces to a folder that holds the report."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from facespace import __version__
from facespace.faces.faceset import FaceSet
from facespace.faces.loading import load
from facespace.formats.names import StrPath
from facespace.formats.outputs import Outputs
from facespace.models.face_model import DEFAULT_COMPONENTS
from facespace.phrases import counted
from facespace.report.document import Document, Section, Unsupported
from facespace.report.layout import lay_out
from facespace.report.options import TITLE, Options, section_ids
from facespace.report.pdf import render_pdf, require_typst
from facespace.report.results import csv_files, results_json
from facespace.report.sampling import reduced
from facespace.report.schedule import build_sections
from facespace.report.study import Study
from facespace.report.templating import render

log = logging.getLogger(__name__)

# A report holds several models at once, and needs about 40 bytes for each value in one.
MOST_IN_MODEL = 40_000_000


@dataclass(frozen=True)
class Report:
    """What was written. `left_out` says what each missing section would need."""

    page: Path
    results: Path
    pdf: Path | None
    sections: list[str]
    left_out: dict[str, str]


def write_report(
    faces: FaceSet | StrPath,
    folder: StrPath,
    *,
    title: str = TITLE,
    author: str = "",
    only: str | Sequence[str] | None = None,
    split: str | None = None,
    components: int | None = None,
    face: str | int | None = None,
    unlabeled: FaceSet | StrPath | None = None,
    seed: int = 0,
    pdf: bool = False,
    overwrite: bool = False,
    command: str | None = None,
) -> Report:
    """Write `index.html`, `results.json`, `tables/*.csv` and, with `pdf`, `report.pdf`.

    `only` names the sections. With `split`, every model is fitted on its training part. Faces are
    rebuilt from `components` eigenfaces, and `face` (a name or number) is taken apart. `unlabeled`
    faces are placed and predicted. `command` is what the header gives to reproduce the report.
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
    faces = faces if isinstance(faces, FaceSet) else load(faces)
    inputs = list(faces.photos.files)
    faces = _affordable(faces)
    if isinstance(unlabeled, FaceSet):
        unlabeled = unlabeled.prepared_as(faces.preparation)
    elif unlabeled is not None:
        unlabeled = load(unlabeled, like=faces.preparation)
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
    options, built = study.options, build_sections(study)
    return Document(
        options.title,
        options.author,
        _facts(study),
        command,
        sections={id_: found for id_, found in built.items() if isinstance(found, Section)},
        left_out={id_: found for id_, found in built.items() if isinstance(found, str)},
    )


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
