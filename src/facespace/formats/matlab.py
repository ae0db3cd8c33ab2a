"""Faces and labels from a MATLAB file of any version."""

from pathlib import Path
from typing import Any

import numpy as np

from facespace.arrays import Array
from facespace.errors import FacespaceError
from facespace.formats.flat import unflatten
from facespace.phrases import listing

MOST_MATLAB_BYTES = 16_000_000_000
_FEWEST_PIXELS = 4


def read_matlab(
    path: Path, variable: str | None, size: tuple[int, int] | None
) -> tuple[Array | list[Array], dict[str, list[str]]]:
    """The faces, one per entry, and every vector that has one value per face."""
    variables = _variables(path)
    name = _faces_variable(path, variables, variable)
    vectors = {key: texts for key, value in variables.items() if (texts := _as_vector(value))}
    values = variables[name]
    faces: Array | list[Array]
    if values.dtype == object:
        faces = list(values.ravel(order="F"))
    elif values.ndim == 2:
        counts = {len(texts) for texts in vectors.values()} & set(values.shape)
        count = counts.pop() if len(counts) == 1 else None
        faces = unflatten(values, f"{path}:{name}", "F", size, count)
    else:
        faces = np.moveaxis(values, -1, 0)
    return faces, {key: texts for key, texts in vectors.items() if len(texts) == len(faces)}


def _faces_variable(path: Path, variables: dict[str, Array], wanted: str | None) -> str:
    candidates = [name for name, value in variables.items() if _could_be_faces(value)]
    if wanted in candidates or (wanted is None and len(candidates) == 1):
        return wanted or candidates[0]
    if not candidates:
        raise FacespaceError(
            f"{path} holds no array of faces (variables: {listing(variables) or 'none'}). Save "
            "them as rows x columns x n, a cell array of images, or one face per row or column."
        )
    shown = (f"{name} ({'x'.join(map(str, variables[name].shape))})" for name in candidates)
    cause = (
        "several variables that could be the faces" if wanted is None else f"no faces {wanted!r}"
    )
    raise FacespaceError(
        f"{path} has {cause}. Choose from {listing(shown, 20)}, as in {path}:{candidates[0]}."
    )


def _is_picture(value: object) -> bool:
    return (
        isinstance(value, np.ndarray)
        and value.dtype.kind in "buif"
        and 2 <= value.ndim <= 4
        and min(value.shape[:2]) > 1
        and max(value.shape) >= _FEWEST_PIXELS
    )


def _could_be_faces(value: Array) -> bool:
    if value.dtype == object:
        return value.size > 0 and all(map(_is_picture, value.flat))
    return _is_picture(value)


def _as_vector(value: Array) -> list[str] | None:
    if value.size != max(value.shape, default=0):
        return None
    cells = [np.asarray(cell) for cell in value.flat]
    if any(cell.size > 1 or cell.dtype.kind not in "buifU" for cell in cells):
        return None
    return [_as_text(cell.item()) if cell.size else "" for cell in cells]


def _as_text(value: str | float) -> str:
    if isinstance(value, str):
        return value.strip()
    return "" if np.isnan(value) else f"{value:.15g}"


def _variables(path: Path) -> dict[str, Array]:
    import scipy.io

    try:
        if scipy.io.matlab.matfile_version(str(path), appendmat=False)[0] == 2:
            return _hdf5_variables(path)
        loaded = scipy.io.loadmat(str(path), appendmat=False)
    except (FacespaceError, MemoryError):
        raise
    # The readers raise many kinds of exception on damaged bytes.
    except Exception as error:
        raise FacespaceError(
            f"{path} cannot be read as a MATLAB file ({error}). Save it again."
        ) from error
    variables: dict[str, Any] = {}
    for name, value in loaded.items():
        if isinstance(value, np.ndarray) and not name.startswith("__"):
            if value.dtype.names and value.size == 1:
                variables |= {f"{name}.{field}": value[field].item() for field in value.dtype.names}
            else:
                variables[name] = value
    return {name: value for name, value in variables.items() if isinstance(value, np.ndarray)}


def _hdf5_variables(path: Path) -> dict[str, Array]:
    """Version 7.3 is HDF5, which lists every array's axes in reverse."""
    import h5py

    variables = {}
    total = 0

    def read(node: Any) -> Array:
        nonlocal total
        total += node.size * node.dtype.itemsize
        if total > MOST_MATLAB_BYTES:
            raise FacespaceError(
                f"{path} unpacks to more than the limit of {MOST_MATLAB_BYTES // 10**9} GB. "
                "Save the faces as images or as a .npy file."
            )
        values = np.asarray(node[()]).T
        if node.attrs.get("MATLAB_empty"):
            return np.empty(0)
        if node.attrs.get("MATLAB_class") in (b"char", "char"):
            return np.array(["".join(map(chr, row)) for row in np.atleast_2d(values)])
        if values.dtype != object:
            return values
        cells = np.empty(values.shape, object)
        for place, reference in np.ndenumerate(values):
            cell = file[reference]
            cells[place] = read(cell) if isinstance(cell, h5py.Dataset) else None
        return cells

    def visit(name: str, node: Any) -> None:
        if isinstance(node, h5py.Dataset) and not name.startswith("#"):
            variables[name.replace("/", ".")] = read(node)

    with h5py.File(path, "r") as file:
        file.visititems(visit)
    return variables
