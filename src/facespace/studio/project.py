"""The photos that the studio shows: DATA, those that were added, and those that it made."""

import os
import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from facespace.errors import FacespaceError
from facespace.formats.names import image_stem, printable
from facespace.formats.numbers import as_number
from facespace.formats.outputs import real_path
from facespace.photos.label_tables import join_tables
from facespace.photos.locating import named_finder
from facespace.photos.opening import open_photos, table_choices
from facespace.photos.photo import Photo, PhotoSet, Skipped
from facespace.photos.sources import split_choice
from facespace.studio.item import ADDED, Item
from facespace.studio.journal import Journal
from facespace.studio.landmark_file import ORIGINALS


def below(folder: Path, name: str) -> Path:
    """The path of this name in a folder, unless the name or a link would lead outside it."""
    path = folder / name
    if "\0" in name or not path.resolve().is_relative_to(folder.resolve()):
        raise FacespaceError(f"{name!r} would lie outside {folder}. Rename it.")
    return path


class Project:
    """Holds the items. Whoever changes one holds `lock`, and calls `touch` so the page hears."""

    def __init__(
        self, data: str, output: Path, labels: Sequence[str] = (), landmarks: str | None = None
    ) -> None:
        self.data, self.labels = _absolute(data), list(map(_absolute, labels))
        self.named_finder = named_finder(landmarks)
        # What `open_photos` takes to read the user's landmark files, and find nothing itself.
        self.given_landmarks = "auto" if self.named_finder else landmarks
        if self.given_landmarks not in (None, "auto"):
            self.given_landmarks = str(split_choice(self.given_landmarks)[0].resolve())
        self.output = real_path(output)
        self.data_path = split_choice(data)[0].resolve()
        self.title = printable(self.data_path.name)
        self.lock = threading.RLock()
        self.items: dict[str, Item] = {}
        self.skipped: list[Skipped] = []
        self.revision = self._listed = 0
        self.journal = Journal(self.output)
        self._check_output()
        self.list_photos()
        self.journal.set("data", str(self.data_path))

    def _check_output(self) -> None:
        if self.data_path == self.output:
            raise FacespaceError(
                f"{self.output} cannot hold both the photos and the results. Choose another output."
            )
        earlier = Path(self.journal.get("data", self.data_path))
        if earlier != self.data_path and earlier.exists():
            raise FacespaceError(
                f"{self.output} holds the studio's work on {earlier}, whose landmarks do not fit "
                "other photos. Choose another output."
            )

    @property
    def scheme(self) -> str:
        """The name of the user's own scheme that is in use, or "" for given and found points."""
        name = self.journal.get("scheme", "")
        return name if name in self.schemes else ""

    @property
    def schemes(self) -> list[str]:
        folders = self.output.glob("landmarks-*/")
        return sorted(folder.name.removeprefix("landmarks-") for folder in folders)

    @property
    def landmark_folder(self) -> Path:
        """Where the points go that have no file of the user's to go to."""
        scheme = self.scheme
        return self.output / (f"landmarks-{scheme}" if scheme else "landmarks")

    @property
    def results(self) -> list[dict[str, Any]]:
        """The exports whose folders are still there, the oldest first."""
        listed = self.journal.starting("result ")
        return [result for result in listed if below(self.output, result["name"]).is_dir()]

    @property
    def tables(self) -> list[str]:
        """The tables given as an option, and those that were dropped on the page."""
        dropped = (below(self.output, name) for name in self.journal.starting("table "))
        return [*self.labels, *(str(path) for path in dropped if path.is_file())]

    @property
    def inputs(self) -> list[Item]:
        """The photos that the studio did not make."""
        return [item for item in self.items.values() if not item.made]

    def item(self, id: object) -> Item:
        if not isinstance(id, str) or id not in self.items:
            raise FacespaceError("This photo is not in the studio any more. Choose another.")
        return self.items[id]

    def touch(self, item: Item) -> None:
        self.revision += 1
        item.revision = self.revision

    def path_of(self, folder: str) -> str:
        return str(below(self.output, folder)) if folder else self.data

    def list_photos(self) -> None:
        """Find which photos there are. This reads no image and no landmark file, and is quick."""
        made = [result["name"] for result in self.results if result["shows"] == "pictures"]
        skipped: list[Skipped] = []
        found = [item for folder in ("", ADDED, *made) for item in self._listing(folder, skipped)]
        self._join_tables([item for item in found if not item.made])
        with self.lock:
            self.skipped = skipped
            self._show([self._kept(item) for item in found])

    def add_folder(self, folder: str) -> list[Item]:
        """List the photos of a new result."""
        found = self._listing(folder, [])
        with self.lock:
            self._show([*self.items.values(), *found])
        return found

    def _show(self, items: list[Item]) -> None:
        self.items = {item.id: item for item in items}
        for item in items:
            self.touch(item)
        self._listed = self.revision = self.revision + 1

    def _kept(self, fresh: Item) -> Item:
        """The item that is known already, which may be in use, with what the listing says now."""
        known = self.items.get(fresh.id)
        if known is None:
            return fresh
        known.photo = replace(fresh.photo, landmarks=known.photo.landmarks)
        known.stem, known.stamp = fresh.stem, fresh.stamp
        return known

    def _listing(self, folder: str, skipped: list[Skipped]) -> list[Item]:
        path = self.path_of(folder)
        root = Path(path).resolve() if folder else self.data_path
        try:
            photos = open_photos(path, landmarks="auto", skip_bad=True)
        except FacespaceError as error:
            if not folder and not root.is_dir():
                raise
            # A folder without photos is a place to start, by dropping some.
            if not folder and any(root.iterdir()):
                skipped.append(Skipped(self.title, str(error)))
            return []
        if folder in ("", ADDED):
            skipped += [each for each in photos.skipped if ORIGINALS not in each.name.split("/")]
        kept, holds_output = [], root in self.output.parents
        # Texts, since pathlib takes several times as long on thousands of photos.
        inside = str(root).rstrip(os.sep) + os.sep if root.is_dir() else ""
        for photo in photos:
            real = os.path.realpath(photo.path or root)
            if holds_output and real.startswith(f"{self.output}{os.sep}"):
                continue
            if not real.startswith(inside):
                skipped.append(Skipped(photo.name, f"a link that leads outside {root}"))
            else:
                kept.append(photo)
        prefix = f"_{folder}/" if folder else ""
        return [
            Item(photo, folder, prefix + stem, _stamp(photo))
            for photo, stem in zip(kept, _stems(kept), strict=True)
        ]

    def _join_tables(self, items: list[Item]) -> None:
        photos = PhotoSet((item.photo for item in items), origin=self.title)
        if items:
            try:
                photos = join_tables(photos, table_choices(self.tables))
            except FacespaceError:
                # A dropped table that no longer fits must not keep the studio from starting.
                photos = join_tables(photos, table_choices(self.labels))
        for item, photo in zip(items, photos, strict=True):
            item.photo = photo

    def changes(self, since: int) -> dict[str, Any]:
        """What the page lacks if it last heard of revision `since`."""
        with self.lock:
            relisted = since < self._listed
            return {
                "revision": self.revision,
                "order": list(self.items) if relisted else None,
                "skipped": self.skipped if relisted else None,
                "photos": [
                    self._described(item) for item in self.items.values() if item.revision > since
                ],
            }

    def _described(self, item: Item) -> dict[str, Any]:
        photo = item.photo
        return {
            "id": item.id,
            "name": photo.name,
            "label": photo.label,
            "row": _shown_row(photo),
            "source": item.folder or f"{self.title}/",
            "made": item.made,
            "stamp": item.stamp,
            "status": item.status,
            "problem": item.problem,
            "doubt": item.doubt,
            "version": item.version,
        }


def _absolute(argument: str) -> str:
    """PATH or PATH:NAME, so that a command which holds it runs from any folder."""
    path, name = table_choices([argument])[0]
    return f"{path.resolve() if path else ''}{f':{name}' if name else ''}"


def _shown_row(photo: Photo) -> dict[str, str]:
    """The photo's row, with the mean of each column in which it has several numbers."""
    row = {**({"person": photo.person} if photo.person else {}), **photo.row}
    for heading, cells in photo.repeated.items():
        numbers = [number for number in map(as_number, cells) if number is not None]
        if numbers and not row.get(heading):
            row[heading] = f"{fmean(numbers):.4g}"
    return row


def _stems(photos: Iterable[Photo]) -> list[str]:
    """Names without their suffix, unless two photos differ by nothing else."""
    names = [photo.name for photo in photos]
    counts = Counter(image_stem(name).casefold() for name in names)
    return [name if counts[image_stem(name).casefold()] > 1 else image_stem(name) for name in names]


def _stamp(photo: Photo) -> str:
    """A text that changes when the photo's file does."""
    with suppress(OSError):
        if photo.path is not None:
            status = photo.path.stat()
            return f"{status.st_size:x}-{status.st_mtime_ns:x}"
    return ""
