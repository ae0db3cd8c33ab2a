"""Put pictures side by side in one captioned figure, at the size that it is printed in.

Several DATA follow each other in the order given. The folders that `transform` makes for a list
of amounts give a row for each face, with the amounts rising.
"""

from argparse import ArgumentParser, Namespace

from facespace.cli import options
from facespace.cli.outcome import Outcome
from facespace.errors import FacespaceError
from facespace.phrases import counted
from facespace.stimuli.figures import DPI, FONT_SIZE, WIDTH, file_format, in_order_of, montage

EXAMPLE = """
facespace montage matched/ --columns 6 --captions file -o figure.png
facespace montage aged/ --captions amount --width 85mm --dpi 600 -o figure.tif
"""


def configure(parser: ArgumentParser) -> None:
    options.add_data(parser, prepare=False, by=None)
    options.add_output(parser, "FILE", "the figure: .png, .tif, .jpg or .pdf")
    parser.add_argument("--columns", type=options.count, metavar="N", help="pictures in a row")
    parser.add_argument(
        "--captions",
        metavar="COLUMN",
        help="a column of the --labels table, or file, folder, label or amount",
    )
    parser.add_argument(
        "--width", default=WIDTH, help=f"in mm, cm, in or px, as in 85mm (default: {WIDTH})"
    )
    parser.add_argument(
        "--dpi", type=options.count, default=DPI, help=f"pixels to the inch (default: {DPI})"
    )
    parser.add_argument(
        "--font-size",
        type=float,
        default=FONT_SIZE,
        metavar="POINTS",
        help=f"of the captions (default: {FONT_SIZE:g})",
    )


def run(args: Namespace) -> Outcome:
    file_format(args.output)
    if args.landmarks or (args.labels and not args.captions):
        raise FacespaceError(
            "A montage needs no --landmarks, and --labels only for --captions. Leave them out."
        )
    # Landmark files are passed over, so that a folder may mix pictures with and without them.
    photos = options.open_data(Namespace(**vars(args) | {"landmarks": ["auto"]}))
    figure = montage(
        in_order_of(args.data, photos),
        columns=args.columns,
        captions=args.captions,
        width=args.width,
        dpi=args.dpi,
        font_size=args.font_size,
    )
    figure.save(args.output, overwrite=args.overwrite)
    height, width = figure.pixels.shape[:2]
    printed = " by ".join(f"{25.4 * side / args.dpi:.0f}" for side in (width, height))
    text = (
        f"Wrote {counted(len(figure.names), 'picture')} to {args.output}: {width}x{height} pixels, "
        f"which is {printed} mm at {args.dpi} dpi."
    )
    data = {"output": args.output, "count": len(figure.names), "columns": figure.columns}
    return Outcome(text, data | {"width": width, "height": height, "dpi": args.dpi})
