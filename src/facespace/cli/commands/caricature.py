"""Exaggerate how each face differs from an average; negative amounts move toward the average.

At -100% a face has the average's shape.
"""

from argparse import ArgumentParser, Namespace

from facespace.cli import options, stimulus_options
from facespace.cli.outcome import Outcome
from facespace.stimuli.averaging import one_face
from facespace.stimuli.results import Stimuli
from facespace.stimuli.transforming import AMOUNT, caricature

EXAMPLE = """
facespace caricature photos/ -o caricatures
facespace caricature anna.jpg --average female.png --amount -50%,50% -o anna
"""


def configure(parser: ArgumentParser) -> None:
    options.add_data(parser, prepare=False)
    options.add_output(parser, "DIR", "the folder for the caricatures")
    parser.add_argument(
        "--average", metavar="FACE", help="an image, or a set to average (default: DATA's average)"
    )
    stimulus_options.add_amounts(
        parser, f"the same as --shape (default: {AMOUNT:g}); color stays unless --color is given"
    )
    stimulus_options.add_frame(parser)


def run(args: Namespace) -> Outcome:
    faces = stimulus_options.open_faces(args)
    norm = faces if args.average is None else stimulus_options.open_reference(args.average, args)
    average = None if norm is faces and len(faces) == 1 else norm.holding([one_face(norm)])

    def make(shape: float, color: float) -> Stimuli:
        return caricature(
            faces, average, shape=shape, color=color, align=args.align, whole_image=args.whole_image
        )

    shapes = args.shape or args.amount or [AMOUNT]
    pictures = stimulus_options.at_each_amount(make, shapes, args.color or [0.0])
    return stimulus_options.write(stimulus_options.framed(pictures, args), args)
