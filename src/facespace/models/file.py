"""Save and open a model of any kind."""

import os
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from facespace.errors import FacespaceError
from facespace.formats.atomic import write_atomic
from facespace.formats.container import encode_container, is_container, read_container
from facespace.formats.ledger import Ledger, fingerprint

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

    A fitted model that was saved here in the same way is replaced. A recognizer or any other file
    needs `overwrite`.
    """
    if not hasattr(model, "to_stored"):
        raise FacespaceError(f"save takes a model and then a path, not {type(model).__name__}.")
    target = Path(path)
    check_replaceable(target, overwrite)
    stored = model.to_stored()
    data, private = encode_container(stored), stored.kind == "recognizer"
    if not private:
        Ledger(target.parent).record([fingerprint(target.name, data)])
    write_atomic(target, data, private=private)


def check_replaceable(path: Path, overwrite: bool) -> None:
    """Refuse to save over what might not be made again by fitting."""
    if path.exists() and not path.is_file():
        raise FacespaceError(f"{path} is a folder or a device. Give the name of a file to write.")
    if overwrite or not path.exists():
        return
    if not (is_container(path) and Ledger(path.parent).wrote(path.name)):
        raise FacespaceError(
            f"{path} exists, and is a recognizer or was not written by this command. Choose "
            "another name, or replace it with --overwrite (in Python, overwrite=True)."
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
