"""Exaggerate how each face differs from an average; negative amounts move toward the average.

At -100% a face has the average's shape. With --by COLUMN, the average is that of its own group.
"""

from argparse import ArgumentParser, Namespace
from functools import reduce
from operator import add

from facespace.cli import options, stimulus_options
from facespace.cli.outcome import Outcome
from facespace.errors import FacespaceError
from facespace.stimuli.averaging import groups
from facespace.stimuli.results import Stimuli
from facespace.stimuli.transforming import AMOUNT, caricature

EXAMPLE = """
facespace caricature photos/ -o caricatures
facespace caricature anna.jpg --average female.png --amount -50%,50% -o anna
"""


def configure(parser: ArgumentParser) -> None:
    options.add_data(
        parser,
        prepare=False,
        by="compare each face with the average of its own group in this column",
    )
    options.add_output(parser, "DIR", "the folder for the caricatures")
    parser.add_argument(
        "--average", metavar="FACE", help="an image, or a set to average (default: DATA's average)"
    )
    stimulus_options.add_amounts(
        parser, f"the same as --shape (default: {AMOUNT:g}); color stays unless --color is given"
    )
    stimulus_options.add_frame(parser)


def run(args: Namespace) -> Outcome:
    amounts = stimulus_options.chosen_amounts(args, with_color=False)
    if args.average is not None and args.by is not None:
        raise FacespaceError("--average and --by each say which average to use. Give one of them.")
    faces = stimulus_options.open_grouped(args)
    pairs = _with_averages(faces, args)
    settings = {
        "align": args.align,
        "whole_image": args.whole_image,
        "color_method": args.color_method,
    }

    def make(shape: float, color: float) -> Stimuli:
        parts = (caricature(*pair, shape=shape, color=color, **settings) for pair in pairs)
        return reduce(add, parts)

    pictures = stimulus_options.at_each_amount(make, *amounts)
    return stimulus_options.write(stimulus_options.framed(pictures, args), args)


def _with_averages(faces: Stimuli, args: Namespace) -> list[tuple[Stimuli, Stimuli | None]]:
    if args.average is not None:
        reference = stimulus_options.open_reference(args.average, args)
        return [(faces, stimulus_options.averaged(reference, args))]
    sets = [faces] if args.by is None else groups(faces, args.by).values()
    return [
        (each, stimulus_options.averaged(each, args) if len(each) > 1 else None) for each in sets
    ]
