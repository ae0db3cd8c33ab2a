"""The variables of a MATLAB file of any version."""

import warnings
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from facespace.arrays import Array
from facespace.errors import FacespaceError

MOST_MATLAB_BYTES = 16_000_000_000
# Each variable's values, or the name of its class if only MATLAB can read it.
Variables: TypeAlias = dict[str, Array | str]


def read_matlab(path: Path) -> Variables:
    import scipy.io

    try:
        if scipy.io.matlab.matfile_version(str(path), appendmat=False)[0] == 2:
            return _hdf5_variables(path)
        with warnings.catch_warnings(action="ignore"):
            loaded = scipy.io.loadmat(str(path), appendmat=False)
    except (FacespaceError, MemoryError):
        raise
    # The readers raise many kinds of exception on damaged bytes.
    except Exception as error:
        raise FacespaceError(
            f"{path} cannot be read as a MATLAB file ({error}). Save it again."
        ) from error
    found: dict[str, Any] = {}
    for name, value in loaded.items():
        if isinstance(value, scipy.io.matlab.MatlabOpaque):
            # Older SciPy keeps an object's name in its first field, and not in the key.
            stated = value.flat[0][0] if name == "None" else name
            found[stated.decode() if isinstance(stated, bytes) else name] = value
        elif isinstance(value, np.ndarray) and not name.startswith("__"):
            if value.dtype.names and value.size == 1:
                found |= {f"{name}.{field}": value[field].item() for field in value.dtype.names}
            else:
                found[name] = value
    return {
        name: "string or another class"
        if isinstance(value, scipy.io.matlab.MatlabOpaque)
        else value
        for name, value in found.items()
        if isinstance(value, np.ndarray)
    }


def _hdf5_variables(path: Path) -> Variables:
    """Version 7.3 is HDF5, which lists every array's axes in reverse."""
    import h5py

    variables: Variables = {}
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
            cells[place] = (
                read(cell) if isinstance(cell, h5py.Dataset) and not _object_class(cell) else None
            )
        return cells

    def visit(name: str, node: Any) -> None:
        if isinstance(node, h5py.Dataset) and not name.startswith("#"):
            kind = _object_class(node)
            variables[name.replace("/", ".")] = kind or read(node)

    with h5py.File(path, "r") as file:
        file.visititems(visit)
    return variables


def _object_class(node: Any) -> str:
    """The class of a `string`, `categorical` or `table`, whose numbers only point elsewhere."""
    kind = node.attrs.get("MATLAB_class", "")
    kind = kind.decode() if isinstance(kind, bytes) else str(kind)
    is_object = "MATLAB_object_decode" in node.attrs or kind in ("string", "categorical", "table")
    return kind if is_object else ""
