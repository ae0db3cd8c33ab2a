"""Blend one face into another in even steps, as PNG files or as an animation.

By default the first and last steps are the two photos themselves.
"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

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
facespace morph anna.jpg ben.jpg --region face --match-skin -o annas_hair
facespace morph anna.jpg ben.jpg --only shape --range -50%,150% -o beyond
"""


def _range(text: str) -> tuple[float, float]:
    match stimulus_options.amounts(text):
        case [first, last]:
            return first, last
    raise ArgumentTypeError(f"{text!r} is not two amounts such as -50%,150%")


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
        "--range",
        type=_range,
        default=(0.0, 1.0),
        metavar="FROM,TO",
        help="the first and the last step, where 0 is A and 100%% is B; -50%%,150%% goes beyond "
        "both (default: 0,100%%)",
    )
    parser.add_argument(
        "--only", choices=("shape", "color"), help="morph only the shape, or only the color"
    )
    stimulus_options.add_region(parser, "morph")
    parser.add_argument(
        "--match-skin", action="store_true", help="give the skin in and around a region one tone"
    )
    parser.add_argument(
        "--match-contrast", action="store_true", help="keep the middle steps as crisp as the ends"
    )
    parser.add_argument(
        "--fps",
        type=float,
        help=f"an animation's frames a second (default: {animation.FPS:g})",
    )
    parser.add_argument(
        "--landmarks",
        metavar="PATH|head|mesh|MODEL",
        action="append",
        help="landmark files or a finder, once for both or for each (default: the files beside "
        "them, else auto, which finds the points)",
    )
    stimulus_options.add_align(parser, "lay B over A first")
    stimulus_options.add_frame(parser)


def run(args: Namespace) -> Outcome:
    suffix = suffix_of(args.output)
    if suffix in {*IMAGE_SUFFIXES, ".mp4", ".mov", ".avi", ".webm"} - {*animation.SUFFIXES}:
        kinds = ", ".join(animation.SUFFIXES)
        raise FacespaceError(f"Cannot write {args.output}. Give a folder, or one of {kinds}.")
    if args.fps is not None and suffix not in animation.SUFFIXES:
        raise FacespaceError(
            f"--fps is for an animation, and {args.output} is a folder. Leave it out, or give a "
            "file such as morph.gif."
        )
    landmarks = args.landmarks or [None]
    if len(landmarks) > 2:
        raise FacespaceError("--landmarks was given more than twice. Give it once for each photo.")
    first = open_photos(args.first, landmarks=landmarks[0])
    second = open_photos(args.second, landmarks=landmarks[-1])
    frames = morph(
        first,
        second,
        args.steps,
        align=args.align,
        match_contrast=args.match_contrast,
        only=args.only,
        span=args.range,
        region=args.region,
        invert=args.invert,
        match_skin=args.match_skin,
    )
    frames = stimulus_options.framed(frames, args)
    if suffix not in animation.SUFFIXES:
        # Steps left from a longer run would pass for part of this one.
        return stimulus_options.write(frames, args, retiring=["morph_*"])
    fps = animation.FPS if args.fps is None else args.fps
    animation.save_animation(frames, args.output, fps=fps, overwrite=args.overwrite)
    rate = animation.stored_rate(args.output, fps)
    return Outcome(
        f"Wrote an animation of {len(frames)} steps, {rate:.4g} a second, to {args.output}.",
        {"output": args.output, "count": len(frames), "fps": rate},
    )
