"""Faces that come as one array: from a `.mat` or `.npy` file, or from Python."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from facespace.arrays import Array, Pixels
from facespace.errors import FacespaceError
from facespace.formats.flat import unflatten
from facespace.formats.matlab import read_matlab

log = logging.getLogger(__name__)
STACK_SUFFIXES = (".mat", ".npy")


@dataclass(frozen=True)
class Levels:
    """The values that stand for black and white. `measured` ones came from the data's range."""

    black: float = 0.0
    white: float = 255.0
    measured: bool = False


@dataclass(frozen=True, eq=False)
class Stack:
    """Images along the first axis, with any columns of one value per image."""

    images: Array | list[Array]
    levels: Levels = Levels()
    columns: dict[str, list[str]] = field(default_factory=dict)
    path: Path | None = None

    def pixels(self, index: int, levels: Levels | None = None) -> Pixels:
        """One image on the 0 to 255 scale. Only 8-bit values stay 8-bit."""
        image, scale = self.images[index], levels or self.levels
        if scale == Levels():
            kept = image.dtype in (np.uint8, np.float64) and self.path is None
            return np.ascontiguousarray(
                image, None if kept or image.dtype == np.uint8 else np.float32
            )
        shifted = image.astype(np.float64, order="C") - scale.black
        return (shifted * (255 / (scale.white - scale.black))).astype(np.float32)


def as_images(values: Array, name: str) -> Array:
    """(faces, height, width) or (faces, height, width, 3), or an error that says so."""
    if values.ndim == 4 and values.shape[3] == 1:
        values = values[..., 0]
    is_stack = values.ndim == 3 or (values.ndim == 4 and values.shape[3] == 3)
    if not is_stack or values.size == 0 or values.dtype.kind not in "buif":
        raise FacespaceError(
            f"{name} holds {values.dtype} values of shape {values.shape}. Faces are numbers "
            "of shape (faces, height, width) or (faces, height, width, 3)."
        )
    return values


def read_stack(path: Path, variable: str | None, size: tuple[int, int] | None) -> Stack:
    """Read a `.mat` or `.npy` file. `size` is needed only for flat faces that are not square."""
    columns: dict[str, list[str]] = {}
    if path.suffix.lower() == ".mat":
        images, columns = read_matlab(path, variable, size)
    else:
        images = _read_npy(path, size)
    if isinstance(images, list):
        images = [as_images(image[None], str(path))[0] for image in images]
    else:
        images = as_images(images, str(path))
    return Stack(images, _levels(images, path), columns, path)


def _read_npy(path: Path, size: tuple[int, int] | None) -> Array:
    try:
        values = np.asarray(np.lib.format.open_memmap(path, mode="r"))
    except (ValueError, OSError, SyntaxError, OverflowError) as error:
        raise FacespaceError(
            f"{path} cannot be read as a NumPy array of numbers ({error}). "
            "Save it again with numpy.save."
        ) from error
    if values.ndim == 3 and values.shape[2] == 3 and min(values.shape[:2]) > 3:
        values = values[None]
    elif values.ndim == 4 and values.shape[1] in (1, 3) and values.shape[3] > 4:
        # Channels first, as PyTorch keeps them.
        values = np.moveaxis(values, 1, 3)
    flat = values.ndim == 2 and values.size and values.dtype.kind in "buif"
    return unflatten(values, str(path), "C", size) if flat else values


def _levels(images: Array | list[Array], path: Path) -> Levels:
    parts = images if isinstance(images, list) else [images]
    if all(part.dtype == np.uint8 for part in parts):
        return Levels()
    extremes = np.array([(part.min(), part.max()) for part in parts], dtype=np.float64)
    if not np.isfinite(extremes).all():
        raise FacespaceError(f"{path} holds values that are NaN or infinite. Replace them.")
    low, high = float(extremes.min()), float(extremes.max())
    for white in (1.0, 255.0, 65535.0):
        # Resampling overshoots a little; a picture that stays below a quarter is on another scale.
        if low >= -0.1 * white and 0.25 * white <= high <= 1.1 * white:
            return Levels(0.0, white)
    if high == low:
        return Levels()
    black = min(low, 0.0)
    log.warning("%s: values from %.3g to %.3g are taken as black to white.", path, black, high)
    return Levels(black, high, measured=True)
