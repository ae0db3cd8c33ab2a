"""Linear face models: eigenfaces, Fisherfaces, and shape and appearance.

Names are imported on first use, so that `import facespace` and the command line start at once.
`__init__.pyi` lists the same names for editors and type checkers.
"""

from importlib import import_module

__version__ = "0.1.0"

_HOMES = {
    "errors": ["FacespaceError"],
    "progress": ["on_progress"],
    "linear.subspace": ["Subspace"],
    "imaging.warp": ["warp"],
    "faces.faceset": ["FaceSet"],
    "faces.loading": ["load"],
    "faces.opening": ["open_photos"],
    "faces.photos": ["Photo", "PhotoSet"],
    "faces.preparation": ["Preparation"],
    "faces.sample": ["sample"],
    "models.face_model": ["FaceModel", "eigenfaces", "fisherfaces", "random_projection"],
    "models.appearance": ["AppearanceModel", "appearance_model"],
    "models.recognizer": ["Recognizer", "enroll"],
    "models.file": ["load_model", "save"],
    "evaluation.evaluate": ["evaluate"],
}
_MODULES = {name: module for module, names in _HOMES.items() for name in names}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> object:
    if name in ("sklearn", "textbook"):
        return import_module(f"{__name__}.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "sklearn", "textbook", "__version__"]
