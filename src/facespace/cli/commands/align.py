"""Crop every face to one position and size, and write the crops as PNG files.

Given landmarks move with their faces and are written beside them.
"""

import math
from argparse import ArgumentParser, Namespace
from pathlib import PurePosixPath

from facespace.cli import options
from facespace.cli.models import write_pictures
from facespace.cli.outcome import Outcome
from facespace.evaluation.reconstruction import spans
from facespace.formats.outputs import Outputs, mirrored
from facespace.landmarks.formats.files import encode_landmarks
from facespace.phrases import counted

EXAMPLE = "facespace align photos/ --color --size 208x256 -o aligned"


def configure(parser: ArgumentParser) -> None:
    options.add_data(parser, align="always")
    options.add_output(parser, "DIR", "the folder for the crops")


def run(args: Namespace) -> Outcome:
    faces = options.load_faces(args)
    names = [mirrored(name, ".png") for name in faces.names]
    with Outputs(args.output, overwrite=args.overwrite, inputs=faces.photos.files) as outputs:
        for span in spans(len(faces), math.prod(faces.shape), "Writing crops"):
            write_pictures(outputs, names[span], faces[span].images)
        for index, (photo, name) in enumerate(zip(faces.photos, names, strict=True)):
            if photo.landmarks is not None:
                moved = photo.landmarks.moved(faces.landmarks[index])
                image_name = PurePosixPath(name).name
                suffix, data = encode_landmarks(moved, image_name, faces.preparation.size)
                outputs.write(mirrored(name, suffix), data, protected=True)
    return Outcome(
        f"Wrote {counted(len(faces), 'face')} to {args.output}.",
        {
            "output": args.output,
            "count": len(faces),
            "width": faces.preparation.width,
            "height": faces.preparation.height,
            "skipped": [name for name, _ in faces.skipped],
        },
    )
