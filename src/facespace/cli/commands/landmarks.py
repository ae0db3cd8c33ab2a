"""Find the landmarks of each photo, or convert its landmark file, and draw them for checking.

The files mirror the photos' names under DIR. The contact sheets are in DIR/_sheets.
"""

from argparse import ArgumentParser, Namespace
from pathlib import PurePosixPath

from facespace.arrays import Pixels
from facespace.cli import options
from facespace.cli.outcome import Outcome
from facespace.errors import FacespaceError
from facespace.formats.outputs import Outputs, mirrored
from facespace.landmarks.formats.files import FORMATS, encode_landmarks
from facespace.landmarks.sheets import ContactSheets, marked_thumbnail
from facespace.photos.locating import SEARCH_SIDE, NoFaceError, locate
from facespace.photos.photo import Photo
from facespace.phrases import counted, listing

EXAMPLE = """
facespace landmarks photos/ -o points
facespace landmarks photos/ --landmarks points --format tem -o for-webmorph
"""


def configure(parser: ArgumentParser) -> None:
    options.add_data(parser, prepare=False, by=None)
    options.add_output(parser, "DIR", "the folder for the landmark files and contact sheets")
    parser.add_argument(
        "--size", metavar="WIDTHxHEIGHT", help="that of flattened faces in an array"
    )
    parser.add_argument(
        "--format",
        type=lambda text: text.lower().removeprefix(".").replace("xml", "dlib"),
        choices=FORMATS,
        help="default: that of the given files, else txt",
    )


def run(args: Namespace) -> Outcome:
    photos = options.open_data(args)

    def mark(photo: Photo) -> tuple[tuple[str, bytes] | None, Pixels]:
        pixels, scale = photo.read_reduced(SEARCH_SIDE)
        try:
            landmarks = locate(photo, pixels, scale)
        except NoFaceError:
            return None, marked_thumbnail(pixels, scale, None)
        image_name = PurePosixPath(photo.name).name
        file = encode_landmarks(landmarks, image_name, photo.size, args.format)
        return file, marked_thumbnail(pixels, scale, landmarks.points)

    count, faceless = 0, []
    with Outputs(args.output, overwrite=args.overwrite, inputs=photos.files) as outputs:
        sheets = ContactSheets(outputs)
        for photo, (file, thumbnail) in photos.read_each(mark, "Marking faces"):
            sheets.add(thumbnail, photo.name if file else f"{photo.name}: no face")
            if file is None:
                faceless.append(photo.name)
            else:
                outputs.write(mirrored(photo.name, file[0]), file[1], protected=True)
                count += 1
        if not count:
            raise FacespaceError(
                f"No face was found in {listing(faceless or [photos.origin])}. Crop closer to the "
                "faces, or mark them in another program and give --landmarks."
            )
        pages = [str(page) for page in sheets.finish()]
    text = (
        f"Wrote {counted(count, 'landmark file')} to {args.output}. Check them in {listing(pages)}."
    )
    if faceless:
        text += f"\nNo face was found in {listing(faceless, 50)}."
    data = {"output": args.output, "count": count, "sheets": pages, "no_face": faceless}
    return Outcome(text, {**data, "skipped": [name for name, _ in photos.skipped]})
