"""Make faces symmetric, by averaging each with its mirror image.

By default each face is set upright in the middle, and the picture equals its mirror image.
"""

from argparse import ArgumentParser, Namespace

from facespace.cli import options, stimulus_options
from facespace.cli.outcome import Outcome
from facespace.stimuli.symmetry import symmetrize

EXAMPLE = """
facespace symmetrize photos/ -o symmetric
facespace symmetrize photos/ --only shape --in-place -o symmetric
"""


def configure(parser: ArgumentParser) -> None:
    options.add_data(parser, prepare=False, by=None)
    options.add_output(parser, "DIR", "the folder for the symmetric faces")
    parser.add_argument(
        "--only",
        choices=("shape", "color"),
        help="make only the shape, or only the color, symmetric",
    )
    parser.add_argument(
        "--in-place",
        action="store_true",
        help="keep each face's position and tilt, and its hair and background",
    )
    stimulus_options.add_frame(parser)


def run(args: Namespace) -> Outcome:
    faces = stimulus_options.open_grouped(args)
    shape, color = args.only != "color", args.only != "shape"
    pictures = symmetrize(faces, shape=shape, color=color, in_place=args.in_place)
    return stimulus_options.write(stimulus_options.framed(pictures, args), args)
