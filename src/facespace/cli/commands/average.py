"""Average faces in shape and color: all of them, or one average per value of a column.

The landmarks and the settings are written beside each average.
"""

from argparse import Action, ArgumentParser, Namespace
from typing import Any

from facespace.cli import options, stimulus_options
from facespace.cli.outcome import Outcome
from facespace.stimuli.averaging import average, averages
from facespace.stimuli.inputs import open_stimuli
from facespace.stimuli.results import png_path

EXAMPLE = """
facespace average photos/ -o average.png
facespace average photos/ --labels info.csv --by sex -o averages
facespace average people/ --by label -o averages
"""


class _Texture(Action):
    """The amount is optional, so the word after --texture may also be the first of DATA."""

    def __call__(
        self, parser: ArgumentParser, args: Namespace, word: Any, option_string: str | None = None
    ) -> None:
        try:
            args.texture = options.fraction(word or "1")
        except ValueError:
            args.texture, args.data_after_texture = 1.0, [word]
            next(action for action in parser._actions if action.dest == "data").required = False


def configure(parser: ArgumentParser) -> None:
    options.add_data(
        parser, prepare=False, by="make one average per value of this column, or per `label`"
    )
    options.add_output(
        parser, "PNG|DIR", "a PNG file; with --by, a folder for an average per value"
    )
    parser.add_argument(
        "--texture",
        action=_Texture,
        nargs="?",
        default=0.0,
        metavar="AMOUNT",
        help="restore the skin's fine detail: as strong as in the photos, or this share of the way",
    )
    parser.set_defaults(data_after_texture=[])
    stimulus_options.add_align(parser, "how shapes are laid over each other", "procrustes")
    stimulus_options.add_frame(parser)


def run(args: Namespace) -> Outcome:
    args.data = [*args.data_after_texture, *(args.data or ())]
    if args.by is not None:
        faces = stimulus_options.open_grouped(args)
        groups = averages(faces, args.by, align=args.align, texture=args.texture)
        return stimulus_options.write(stimulus_options.framed(groups, args), args)
    path = png_path(args.output)
    faces = stimulus_options.open_grouped(args)
    mean = open_stimuli(average(faces, align=args.align, texture=args.texture))
    saved = stimulus_options.framed(mean, args)[0].save(path, overwrite=args.overwrite)
    return stimulus_options.outcome([saved], faces, args)
