"""The --unlabeled option: more faces, read as DATA is."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facespace.faces.faceset import FaceSet


def add_unlabeled(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--unlabeled",
        metavar="DATA",
        help="more faces, to place and predict; give their --landmarks after the others",
    )


def read_with_unlabeled(
    args: Namespace, read: "Callable[[Namespace], FaceSet]"
) -> "tuple[FaceSet, FaceSet | None]":
    """DATA, through `read`, and the unlabeled faces prepared in the same way."""
    from facespace.faces.loading import load

    paths = args.landmarks or []
    own, extra = paths or None, None
    if args.unlabeled and paths == ["auto"]:
        extra = paths
    elif args.unlabeled and len(paths) == len(args.data) + 1:
        own, extra = paths[:-1] or None, paths[-1:]
    faces = read(Namespace(**vars(args) | {"landmarks": own}))
    if not args.unlabeled:
        return faces, None
    reading = {"landmarks": extra, "align": args.align, "skip_bad": args.skip_bad}
    return faces, load(args.unlabeled, like=faces.preparation, **reading)
