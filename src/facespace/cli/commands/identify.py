"""Name every face in photos, or answer "unknown" or "no face".

A distance of 0 is identical and about 1 is unrelated. A face is named when it is nearer than the
model's threshold. A box is x,y,width,height in pixels.
"""

import logging
import os
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from facespace.cli import options
from facespace.cli.outcome import Outcome, table

if TYPE_CHECKING:
    from facespace.recognition.identification import Identification

log = logging.getLogger(__name__)
EXAMPLE = """
facespace identify family.facespace who.jpg
facespace identify family.facespace album/ --top 5 --json
"""
_HEADER = ("File", "Answer", "Distance", "Nearest", "Their photo", "Runners-up", "Box")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file made by enroll")
    parser.add_argument(
        "--top", metavar="N", type=options.count, default=3, help="candidates to list (default: 3)"
    )
    parser.add_argument(
        "--closed-set",
        action="store_true",
        help='everyone is enrolled: give each face the nearest name, never "unknown"',
    )
    options.add_data(parser)


def run(args: Namespace) -> Outcome:
    # Each photo has one thread, and starting BLAS's own would slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from facespace.recognition.file import load_recognizer

    model = load_recognizer(args.model)
    # Faces are always searched for, so landmark files beside the photos must not get in the way.
    args.landmarks = ["auto"]
    args.size = args.size or model.preparation.source_size
    photos = options.open_data(args)
    answers = model.identify_all(photos, top=args.top, closed_set=args.closed_set, align=args.align)
    if model.threshold is None and not args.closed_set:
        log.warning("%s", model.self_test())
    rows = [_HEADER, *map(_row, answers)]
    used = [column for column in zip(*rows, strict=True) if any(column[1:])] or [_HEADER[:1]]
    header, *body = zip(*used, strict=True)
    text = table(header, body)
    if model.threshold is not None and not args.closed_set:
        text += f"\n\nA face is named at a distance below {model.threshold:.3f}."
    data = {
        "results": [_result(answer) for answer in answers],
        "threshold": model.threshold,
        "skipped": [name for name, _ in photos.skipped],
    }
    return Outcome(text, data)


def _row(answer: "Identification") -> tuple[str, ...]:
    if not answer.candidates:
        return answer.file, str(answer), "", "", "", "", ""
    first, *rest = answer.candidates
    runners_up = ", ".join(f"{other.label} {other.distance:.3f}" for other in rest)
    box = ",".join(map(str, answer.box or ()))
    distance = f"{first.distance:.3f}"
    return answer.file, str(answer), distance, first.label, first.photo, runners_up, box


def _result(answer: "Identification") -> dict[str, Any]:
    return {
        "file": answer.file,
        "label": answer.label,
        "status": answer.status,
        "distance": answer.distance,
        "box": answer.box,
        "candidates": [candidate._asdict() for candidate in answer.candidates],
    }
