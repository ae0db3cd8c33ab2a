"""Check that every public name has a readable signature and numpydoc with an example."""

import inspect
import sys
from collections.abc import Iterator
from typing import Any

from numpydoc.validate import validate

import facespace as fs

# Missing docstrings, unknown sections, and parameters, results or examples that are left out.
FOR_FUNCTIONS = {"GL06", "GL07", "GL08", "PR01", "PR02", "PR03", "PR07", "RT01", "YD01", "EX01"}
# A class documents its attributes, or the parameters of a constructor that users call.
FOR_CLASSES = FOR_FUNCTIONS - {"PR01"}


def public_objects() -> Iterator[tuple[str, Any]]:
    for name in fs.__all__:
        found = getattr(fs, name)
        if inspect.ismodule(found):
            yield from ((f"{name}.{each}", getattr(found, each)) for each in found.__all__)
        else:
            yield name, found


def problems(name: str, found: Any) -> Iterator[str]:
    checks = FOR_CLASSES if inspect.isclass(found) else FOR_FUNCTIONS
    yield from (text for code, text in validate(f"facespace.{name}")["errors"] if code in checks)
    if inspect.isfunction(found) and "numpy." in str(inspect.signature(found)):
        yield "Its signature spells out types. Add `from __future__ import annotations`."


if __name__ == "__main__":
    lines = [f"{name}: {text}" for name, each in public_objects() for text in problems(name, each)]
    sys.exit("\n".join(lines) or None)
