"""Make new faces from a model: at random, or from a table of scores.

Random scores are normal, with each axis in units of the square root of its variance.
A table has the headings that `project` writes; axes that it leaves out stay at the mean.
"""

import math
from argparse import ArgumentParser, Namespace

from facespace.cli import options
from facespace.cli.models import add_model, load_fitted, write_pictures
from facespace.cli.outcome import Outcome
from facespace.errors import FacespaceError
from facespace.evaluation.reconstruction import spans, with_fewer_axes
from facespace.formats.outputs import Outputs, mirrored
from facespace.models.scores import read_scores
from facespace.phrases import counted

EXAMPLE = """
facespace synthesize appearance.facespace --count 20 --components 10 --shape-components 10 -o new
facespace synthesize eigen.facespace --scores scores.csv -o made
"""
DEFAULT_COUNT = 20
MOST_FACES = 200_000


def configure(parser: ArgumentParser) -> None:
    add_model(parser)
    options.add_output(parser, "DIR", "the folder for the new faces")
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--count", type=options.count, metavar="N", help=f"random faces (default: {DEFAULT_COUNT})"
    )
    source.add_argument("--scores", metavar="CSV", help="a table with one face a row")
    options.add_seed(parser)
    options.add_fewer_axes(parser)


def run(args: Namespace) -> Outcome:
    model = with_fewer_axes(load_fitted(args.model), args.components, args.shape_components)
    if model.preparation is None:
        raise FacespaceError(f"{args.model} was fitted on flat rows. Fit it on images instead.")
    if (args.count or 0) > MOST_FACES:
        raise FacespaceError(f"--count is over the limit of {MOST_FACES:,}. Use several seeds.")
    if args.scores:
        scores, names = read_scores(model, args.scores)
    else:
        scores, names = model.sample(args.count or DEFAULT_COUNT, args.seed), None
    digits = len(str(len(scores)))
    names = names or [f"{number:0{digits}}" for number in range(1, len(scores) + 1)]
    inputs = [args.model, *filter(None, [args.scores])]
    with Outputs(args.output, overwrite=args.overwrite, inputs=inputs) as outputs:
        if not args.scores:
            outputs.retire("[0-9]*.png")
        for span in spans(len(scores), math.prod(model.preparation.shape), "Synthesizing"):
            files = [mirrored(name, ".png") for name in names[span]]
            write_pictures(outputs, files, model.reconstruct(scores[span]))
    text = f"Wrote {counted(len(scores), 'face')} to {args.output}."
    return Outcome(text, {"output": args.output, "count": len(scores)})
