"""How a report's notebook gets the same faces as the report."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from facespace.faces.faceset import FaceSet
from facespace.formats.names import StrPath
from facespace.report.document import Code


@dataclass(frozen=True)
class LoadCall:
    """The arguments with which `load` read a set. With no paths, the set is the sample."""

    paths: Sequence[StrPath] = ()
    keywords: Mapping[str, Any] = field(default_factory=dict)

    def anywhere(self) -> "LoadCall":
        """The same call with whole paths, since a notebook runs in a folder of its own."""
        keywords = dict(self.keywords)
        if "labels" in keywords:
            # ":COLUMN" names no table.
            keywords["labels"] = [
                table if table.startswith(":") else _whole(table) for table in keywords["labels"]
            ]
        if "landmarks" in keywords:
            keywords["landmarks"] = [
                _whole(path) if Path(path).exists() else path for path in keywords["landmarks"]
            ]
        return LoadCall([_whole(path) for path in self.paths], keywords)


def _whole(path: StrPath) -> str:
    return str(Path(path).absolute())


def loading_code(
    read: Mapping[str, FaceSet], used: Mapping[str, FaceSet], calls: Mapping[str, LoadCall]
) -> Code:
    """The notebook's first cell. It loads each set that was `read`, at the size that was `used`."""
    sets = {
        name: {
            "call": calls[name].anywhere() if name in calls else None,
            "size": None if used[name] is faces else used[name].preparation.size,
        }
        for name, faces in read.items()
    }
    return Code("tools.setup", {"sets": sets})


def faces_npz(faces: FaceSet) -> bytes:
    """Faces that no call of `load` is known to give, as the arguments of `FaceSet.from_arrays`."""
    arrays: dict[str, Any] = {"images": faces.images, "labels": faces.labels, "names": faces.names}
    if faces.has_given_landmarks or faces.preparation.aligned:
        arrays["landmarks"] = faces.landmarks
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()
