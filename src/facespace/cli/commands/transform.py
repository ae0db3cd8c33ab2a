"""Move faces along the difference between two averages, or along an axis of a model.

An amount of 100% is the whole difference, or one standard deviation of the axis.
With --by COLUMN, --from and --to are two values of that column of DATA.
"""

from argparse import ArgumentParser, Namespace

from facespace.cli import options, stimulus_options
from facespace.cli.outcome import Outcome
from facespace.errors import FacespaceError
from facespace.phrases import listing
from facespace.stimuli.averaging import groups
from facespace.stimuli.inputs import open_stimuli
from facespace.stimuli.results import Stimuli
from facespace.stimuli.transforming import AMOUNT, transform

EXAMPLE = """
facespace transform photos/ --from female.png --to male.png --amount -50%,50% -o sex
facespace transform photos/ --labels info.csv --by age --from young --to old --shape 1 -o aged
facespace transform photos/ --from female.png --to male.png --region eyes,brows -o eyes
facespace transform photos/ --model faces.facespace --axis shape_3 --amount -2,2 -o axis
"""


def configure(parser: ArgumentParser) -> None:
    options.add_data(parser, prepare=False, by="the column of which --from and --to are two values")
    options.add_output(parser, "DIR", "the folder for the transformed faces")
    group = parser.add_argument_group("direction")
    group.add_argument(
        "--from",
        dest="start",
        metavar="FACE",
        help="where the direction starts: an image, or a set to average",
    )
    group.add_argument("--to", dest="end", metavar="FACE", help="where the direction ends")
    group.add_argument("--model", help="an appearance model, in place of --from and --to")
    group.add_argument(
        "--axis", action="append", help="an axis of the model, such as shape_3 or appearance_1"
    )
    stimulus_options.add_amounts(parser, f"for shape and color alike (default: {AMOUNT:g})")
    stimulus_options.add_region(parser, "change")
    stimulus_options.add_frame(parser)


def run(args: Namespace) -> Outcome:
    amounts = stimulus_options.chosen_amounts(args, with_color=True)
    faces = stimulus_options.open_grouped(args)
    start, end = _ends(faces, args)

    def make(shape: float, color: float) -> Stimuli:
        return transform(
            faces,
            start,
            end,
            shape=shape,
            color=color,
            align=args.align,
            color_method=args.color_method,
            whole_image=args.whole_image,
            region=args.region,
            invert=args.invert,
        )

    pictures = stimulus_options.at_each_amount(make, *amounts)
    return stimulus_options.write(stimulus_options.framed(pictures, args), args)


def _ends(faces: Stimuli, args: Namespace) -> list[Stimuli]:
    given = [option is not None for option in (args.start, args.end, args.model, args.axis)]
    if given == [True, True, False, False]:
        names = args.start, args.end
        if args.by is None:
            sets = [stimulus_options.open_reference(name, args) for name in names]
        else:
            sets = _groups_named(faces, args.by, names)
        return [stimulus_options.averaged(each, args) for each in sets]
    if given == [False, False, True, True]:
        if args.by is not None:
            raise FacespaceError("--by has no effect with --model. Leave it out.")
        from facespace.models.file import load_model
        from facespace.stimuli.axis_ends import axis_ends

        return list(map(open_stimuli, axis_ends(load_model(args.model), *args.axis)))
    raise FacespaceError(
        "A transform needs a direction. Give --from and --to, or --model and --axis."
    )


def _groups_named(faces: Stimuli, column: str, names: tuple[str, str]) -> list[Stimuli]:
    members = {value.casefold(): group for value, group in groups(faces, column).items()}
    for name in names:
        if name.casefold() not in members:
            raise FacespaceError(
                f"No face has {name!r} under {column}. With --by, --from and --to are values of "
                f"that column: {listing(members)}."
            )
    return [members[name.casefold()] for name in names]
