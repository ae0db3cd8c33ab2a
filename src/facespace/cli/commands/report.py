"""Explain a set of faces in one offline page: eigenfaces, a map, compression, recognition,
shape and appearance, and an explorer. With no DATA, the bundled faces are used.

DIR gets index.html, which holds the photos, with results.json and tables/*.csv.
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from facespace.cli import options
from facespace.cli.outcome import Outcome
from facespace.errors import FacespaceError
from facespace.report.options import SECTIONS, TITLE, left_out_lines, section_ids

if TYPE_CHECKING:
    from facespace.faces.faceset import FaceSet

EXAMPLE = """
facespace report -o demo
facespace report photos/ -o report --split first:8 --author "Ada Byron, 12345A" --pdf
"""


def configure(parser: ArgumentParser) -> None:
    options.add_data(parser, nargs="*")
    options.add_output(parser, "DIR", "the folder to write the report into")
    parser.add_argument("--pdf", action="store_true", help="also write report.pdf")
    parser.add_argument("--title", default=TITLE, help="heads the report")
    parser.add_argument("--author", default="", help="such as a name, student number and email")
    parser.add_argument("--only", metavar="SECTION,...", help=f"any of {', '.join(SECTIONS)}")
    options.add_split(
        parser,
        "every model is then fitted on the training part (default: describe all faces, and hold "
        "out the last fifth of each label to measure errors)",
    )
    parser.add_argument(
        "--components",
        type=options.count,
        metavar="K",
        help="rebuild the faces from K eigenfaces (default: enough for 90%% of the variance)",
    )
    parser.add_argument("--face", metavar="NAME", help="the face to take apart, by name or number")
    options.add_unlabeled(parser)


def run(args: Namespace) -> Outcome:
    from facespace.report.build import write_report
    from facespace.report.render.pdf import require_typst

    only = section_ids(args.only)
    if args.pdf:
        require_typst()
    faces, unlabeled = options.read_with_unlabeled(args, _read_data)
    report = write_report(
        faces,
        args.output,
        title=args.title,
        author=args.author,
        only=only,
        split=args.split,
        components=args.components,
        face=args.face,
        unlabeled=unlabeled,
        seed=args.seed,
        pdf=args.pdf,
        overwrite=args.overwrite,
        command=args.command_line,
    )
    lines = left_out_lines(report.left_out)
    lines.append(f"Wrote {report.page}. Open it in a browser; it holds the photos themselves.")
    if report.pdf:
        lines.append(f"Wrote {report.pdf}.")
    data = {
        "page": str(report.page),
        "results": str(report.results),
        "pdf": report.pdf and str(report.pdf),
        "sections": report.sections,
        "left_out": report.left_out,
    }
    return Outcome("\n".join(lines), data)


def _read_data(args: Namespace) -> "FaceSet":
    from facespace.faces.sample import sample

    if args.data:
        return options.load_faces(args)
    chosen = args.labels, args.landmarks, args.by, args.size, args.color, args.scheduler
    if any(chosen) or args.align != "auto":
        raise FacespaceError(
            "The options for reading DATA need DATA. To use them on the bundled faces, write "
            "those out first: facespace sample -o faces"
        )
    return sample()
