"""Blend one face into another in even steps, as PNG files or as an animation.

The first and last steps are the two photos themselves.
"""

from argparse import ArgumentParser, Namespace

from facespace.cli import options, stimulus_options
from facespace.cli.outcome import Outcome
from facespace.errors import FacespaceError
from facespace.formats.names import IMAGE_SUFFIXES, suffix_of
from facespace.photos.opening import open_photos
from facespace.stimuli import animation
from facespace.stimuli.morphing import STEPS, morph

EXAMPLE = """
facespace morph anna.jpg ben.jpg --steps 7 -o continuum
facespace morph anna.jpg ben.jpg --size 400x400 -o morph.gif
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("first", metavar="A", help="the photo to start from")
    parser.add_argument("second", metavar="B", help="the photo to end at")
    options.add_output(
        parser, "DIR|FILE", f"a folder, or an animation: {' '.join(animation.SUFFIXES)}"
    )
    parser.add_argument(
        "--steps",
        type=options.count,
        default=STEPS,
        metavar="N",
        help=f"the number of pictures, with both ends (default: {STEPS})",
    )
    parser.add_argument(
        "--match-contrast", action="store_true", help="keep the middle steps as crisp as the ends"
    )
    parser.add_argument(
        "--fps",
        type=float,
        default=animation.FPS,
        help=f"an animation's frames a second (default: {animation.FPS:g})",
    )
    parser.add_argument(
        "--landmarks",
        metavar="PATH|auto",
        action="append",
        help="landmark files, once for both or for each (default: those beside them, else found)",
    )
    stimulus_options.add_align(parser, "lay B over A first")
    stimulus_options.add_frame(parser)


def run(args: Namespace) -> Outcome:
    suffix = suffix_of(args.output)
    if suffix in {*IMAGE_SUFFIXES, ".mp4", ".mov", ".avi", ".webm"} - {*animation.SUFFIXES}:
        kinds = ", ".join(animation.SUFFIXES)
        raise FacespaceError(f"Cannot write {args.output}. Give a folder, or one of {kinds}.")
    landmarks = args.landmarks or [None]
    if len(landmarks) > 2:
        raise FacespaceError("--landmarks was given more than twice. Give it once for each photo.")
    first = open_photos(args.first, landmarks=landmarks[0])
    second = open_photos(args.second, landmarks=landmarks[-1])
    frames = morph(first, second, args.steps, align=args.align, match_contrast=args.match_contrast)
    frames = stimulus_options.framed(frames, args)
    if suffix not in animation.SUFFIXES:
        # Steps left from a longer run would pass for part of this one.
        return stimulus_options.write(frames, args, retiring=["morph_*"])
    animation.save_animation(frames, args.output, fps=args.fps, overwrite=args.overwrite)
    return Outcome(
        f"Wrote an animation of {len(frames)} steps to {args.output}.",
        {"output": args.output, "count": len(frames)},
    )
