"""Save and open a model of any kind."""

import os
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from facespace.errors import FacespaceError
from facespace.formats.atomic import write_atomic
from facespace.formats.container import encode_container, read_container

if TYPE_CHECKING:
    from facespace.models.appearance import AppearanceModel
    from facespace.models.face_model import FaceModel
    from facespace.models.recognizer import Recognizer

Model: TypeAlias = "FaceModel | AppearanceModel | Recognizer"

# Only the module of the kind that is opened is imported, to keep start-up short.
_CLASSES = {
    "face": ("face_model", "FaceModel"),
    "appearance": ("appearance", "AppearanceModel"),
    "recognizer": ("recognizer", "Recognizer"),
}


def save(model: Model, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write a model file atomically. A recognizer's is readable by its owner alone.

    An earlier fitted model is replaced. A recognizer or any other file needs `overwrite`.
    """
    check_replaceable(Path(path), overwrite)
    stored = model.to_stored()
    write_atomic(path, encode_container(stored), private=stored.kind == "recognizer")


def check_replaceable(path: Path, overwrite: bool) -> None:
    """Refuse to save over what cannot be made again by fitting."""
    if overwrite or not path.exists():
        return
    try:
        kind = read_container(path).kind
    except FacespaceError:
        kind = None
    if kind not in ("face", "appearance"):
        what = "a recognizer, with its enrolled photos" if kind else "not a model that can be read"
        raise FacespaceError(
            f"{path} exists and is {what}. Choose another name, or replace it with --overwrite "
            "(in Python, overwrite=True)."
        )


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open a file written by `save`, `facespace fit` or `facespace enroll`."""
    stored = read_container(Path(path))
    try:
        module, name = _CLASSES[stored.kind]
        return getattr(import_module(f"facespace.models.{module}"), name).from_stored(stored)
    except (KeyError, TypeError) as error:
        raise FacespaceError(
            f"{path} holds a model that this facespace does not know ({error}). Upgrade facespace."
        ) from error
