"""Name a choice of photos on a command line, as simply as gives the very same faces."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

from facespace.errors import FacespaceError
from facespace.formats.archives import Member
from facespace.formats.images import encode_png
from facespace.formats.names import image_stem
from facespace.formats.outputs import write_output
from facespace.formats.tables import encode_csv
from facespace.landmarks.formats.files import suffix_for
from facespace.photos.opening import open_photos
from facespace.photos.photo import Photo
from facespace.progress import track
from facespace.studio.item import Item
from facespace.studio.jobs import collecting_notes
from facespace.studio.landmark_file import LandmarkFile, version_of
from facespace.studio.project import Project, below

# The role of the photos that a command takes as DATA. Other roles take a single path.
DATA = "faces"
_MOST_NAMED = 4


class Arguments:
    """The paths for each role of one command, and the options that go with them.

    Photos are named where they are: as DATA itself, as files, or in a table that lists them. If
    that cannot give the faces that the studio shows, they are copied into `folder` with their
    landmarks.
    """

    def __init__(
        self, project: Project, roles: Mapping[str, Sequence[Item]], folder: Path, columns: bool
    ) -> None:
        self._project, self._roles, self._folder, self._columns = project, roles, folder, columns
        self._photos = {item: item.photo for items in roles.values() for item in items}
        self.paths: dict[str, list[str]] = {}
        self.options: list[str] = []
        with collecting_notes([]):
            if not self._name_in_place():
                self.paths = {role: [self._copied(role)] for role in roles}
                self.options = []

    def _name_in_place(self) -> bool:
        project = self._project
        own = any(item.file != item.given for item in self._photos)
        landmarks = str(project.landmark_folder) if own else project.given_landmarks
        if landmarks == "auto" or all(item.made for item in self._photos):
            landmarks = None
        self.options = ["--landmarks", landmarks] if landmarks else []
        for role, items in self._roles.items():
            paths = self._in_place(role, items)
            if paths is None or not self._gives(role, paths, landmarks):
                return False
            self.paths[role] = paths
        return True

    def _in_place(self, role: str, items: Sequence[Item]) -> list[str] | None:
        project, folder = self._project, items[0].folder
        on_disk = all(_is_file(item.photo) for item in items)
        if on_disk and len(items) <= (_MOST_NAMED if role == DATA and not self._columns else 1):
            return [str(item.photo.path) for item in items]
        whole = set(items) == {item for item in project.items.values() if item.folder == folder}
        # Who is in a photo can be grouped by only as a column of a table.
        if whole and not (self._columns and any(item.photo.person for item in items)):
            if self._columns and role == DATA and not items[0].made:
                self.options += [word for table in project.tables for word in ("--labels", table)]
            return [project.path_of(folder)]
        return [self._table(role, {item: item.photo.path for item in items})] if on_disk else None

    def _gives(self, role: str, paths: list[str], landmarks: str | None) -> bool:
        """Whether reading these paths gives these photos, each with its points."""
        wanted = sorted(_identity(self._photos[item]) for item in self._roles[role])
        with suppress(FacespaceError):
            # A face to compare with takes the landmarks beside it, if there are any.
            if role not in (DATA, "first", "second") and landmarks:
                beside = open_photos(*paths)
                landmarks = landmarks if beside[0].landmarks is None else None
            return sorted(map(_identity, open_photos(*paths, landmarks=landmarks))) == wanted
        return False

    def _table(self, role: str, files: Mapping[Item, Path | None]) -> str:
        rows = [
            (_listed(file, self._folder), row)
            for item, file in files.items()
            for row in (_rows(item.photo) if self._columns else [{}])
        ]
        headings = list(dict.fromkeys(heading for _, row in rows for heading in row))
        path = self._folder / f"{role}.csv"
        cells = ([file, *(row.get(heading, "") for heading in headings)] for file, row in rows)
        key = next(name for name in ("file", "image", "photo path") if name not in headings)
        write_output(path, encode_csv([key, *headings], cells), protected=True)
        return str(path)

    def _copied(self, role: str) -> str:
        items, files = self._roles[role], {}
        mixed = len({item.folder for item in items}) > 1
        for item in track(items, "Collecting the photos", len(items)):
            photo = self._photos[item]
            assert photo.landmarks is not None
            name = f"{item.folder}/{photo.name}" if item.folder and mixed else photo.name
            if isinstance(photo.source, Member):
                data = photo.source.read()
            else:
                name, data = f"{image_stem(name)}.png", encode_png(photo.read())
            path = files[item] = below(self._folder / role, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            beside = path.with_name(Path(item.stem).name + suffix_for(photo.landmarks.format))
            LandmarkFile.create(beside, photo.landmarks, path.name, photo.size)
        return self._table(role, files) if len(items) > 1 else str(files[items[0]])


def _is_file(photo: Photo) -> bool:
    return isinstance(photo.source, Member) and photo.source.entry is None


def _identity(photo: Photo) -> tuple[str, str]:
    source = os.path.realpath(photo.path or "") if _is_file(photo) else str(photo.source)
    return source, version_of(photo.landmarks)


def _rows(photo: Photo) -> list[dict[str, str]]:
    """The photo's label with its row, or with each of its rows, such as one for each rating."""
    named = {"label": photo.label, "person": photo.person}
    common = {**{heading: text for heading, text in named.items() if text}, **photo.row}
    repeats = list(zip_longest(*photo.repeated.values(), fillvalue="")) or [()]
    return [common | dict(zip(photo.repeated, cells, strict=True)) for cells in repeats]


def _listed(file: Path | None, folder: Path) -> str:
    assert file is not None
    return str(file.relative_to(folder) if file.is_relative_to(folder) else file.absolute())
