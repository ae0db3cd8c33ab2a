"""From faces to a folder that holds the report."""

import importlib
import importlib.util
from collections.abc import Sequence
from pathlib import Path

from facespace.faces.faceset import FaceSet
from facespace.formats.outputs import Outputs
from facespace.report.document import Document, Section, Unsupported
from facespace.report.layout import lay_out
from facespace.report.options import SECTIONS, Options
from facespace.report.results import csv_files, results_json
from facespace.report.study import Study
from facespace.report.templating import render


def write_report(
    faces: FaceSet,
    folder: str | Path,
    *,
    only: Sequence[str] = SECTIONS,
    split: str | None = None,
    unlabeled: FaceSet | None = None,
) -> Document:
    study = Study(faces, Options(only=only, split=split), unlabeled)
    sections: dict[str, Section] = {}
    left_out = {}
    for id_ in only:
        if importlib.util.find_spec(f"facespace.report.sections.{id_}"):
            try:
                sections[id_] = importlib.import_module(f"facespace.report.sections.{id_}").build(
                    study
                )
            except Unsupported as needs:
                left_out[id_] = str(needs)
    document = Document(study.options.title, "", {}, "", sections, left_out)
    with Outputs(Path(folder)) as outputs:
        outputs.write(
            "index.html", render("page.html", document=document, sections=lay_out(document))
        )
        outputs.write("results.json", results_json(document))
        for name, data in csv_files(document):
            outputs.write(name, data)
    return document
