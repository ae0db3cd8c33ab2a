"""Hide everything outside the face, or outside some of its parts, behind a color or transparency.

The luminance that each face has inside its mask is measured in linear light and reported.
"""

import re
from argparse import ArgumentParser, Namespace

from facespace.cli import options, stimulus_options
from facespace.cli.outcome import Outcome
from facespace.landmarks.masks import FEATHER, SHRINK
from facespace.stimuli.masking import BACKGROUND, mask

EXAMPLE = """
facespace mask photos/ --background transparent -o cutouts
facespace mask photos/ --align procrustes --crop --equal-luminance -o stimuli
facespace mask photos/ --region eyes --invert --background black -o no_eyes
"""


def configure(parser: ArgumentParser) -> None:
    options.add_data(parser, prepare=False, by=None)
    options.add_output(parser, "DIR", "the folder for the masked faces")
    parser.add_argument(
        "--background",
        default=BACKGROUND,
        metavar="COLOR",
        help=f"transparent, a name, or a code such as '#fafafa' (default: {BACKGROUND})",
    )
    stimulus_options.add_region(parser, "show", "face")
    light = parser.add_mutually_exclusive_group()
    light.add_argument(
        "--equal-luminance",
        dest="luminance",
        action="store_const",
        const="equal",
        help="bring every face to the set's mean luminance",
    )
    light.add_argument(
        "--luminance",
        type=options.share,
        metavar="SHARE",
        help="bring every face to this luminance, from 0 (black) to 1 (white)",
    )
    for name, default, help in (
        ("--shrink", SHRINK, "make the mask smaller by this share of the face's size"),
        ("--feather", FEATHER, "soften the mask's edge over this share of the face's size"),
    ):
        parser.add_argument(
            name,
            type=stimulus_options.amount,
            default=default,
            metavar="SHARE",
            help=f"{help} (default: {default:g})",
        )
    stimulus_options.add_align(parser, "move every face to the set's mean position")
    stimulus_options.add_frame(parser, margin=0.1)


def run(args: Namespace) -> Outcome:
    if args.invert or re.search("head|ears|neck", ",".join(args.region or ()), re.IGNORECASE):
        args.default_margin = stimulus_options.MARGIN
    faces = stimulus_options.framed(stimulus_options.open_grouped(args), args, args.align)
    pictures = mask(
        faces,
        background=args.background,
        luminance=args.luminance,
        shrink=args.shrink,
        feather=args.feather,
        region=args.region or "face",
        invert=args.invert,
    )
    return stimulus_options.write(pictures, args)
