"""Write results by running the command that is shown beside them, so the two cannot differ."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import TypeAlias

from facespace.errors import FacespaceError
from facespace.formats.outputs import explaining_write_errors
from facespace.phrases import as_typed, listing
from facespace.studio.arguments import Arguments
from facespace.studio.corrections import Corrections
from facespace.studio.item import Item
from facespace.studio.jobs import Job, Jobs
from facespace.studio.project import Project

# Runs `facespace WORDS...` in this process, and gives the text that it would print.
RunCommand: TypeAlias = Callable[[list[str]], str]
# Gives a command's words, without the output, from its photos and a folder for other inputs.
Words: TypeAlias = Callable[[Arguments, Path], list[str]]

# The file in a result's folder that the command writes, if it writes no plain folder of pictures.
FILES = {"animation": "morph.gif", "model": "model.facespace"}


class Exports:
    """Each export gets a new folder in the output folder, so none replaces anything."""

    def __init__(
        self, project: Project, corrections: Corrections, jobs: Jobs, run_command: RunCommand
    ) -> None:
        self._project, self._corrections, self._jobs = project, corrections, jobs
        self._run_command = run_command

    def start(
        self,
        kind: str,
        title: str,
        roles: Mapping[str, Sequence[Item]],
        words: Words,
        *,
        shows: str = "pictures",
        file: str = "",
        columns: bool = False,
    ) -> Job:
        """Begin an export. With `columns`, the command gets the photos' labels and table."""
        project, inputs = self._project, self._reserve(title)
        name = inputs.name

        def work(job: Job) -> str:
            try:
                self._refresh([item for items in roles.values() for item in items])
                target = project.output / name / (file or FILES.get(shows, ""))
                command = words(Arguments(project, roles, inputs, columns), inputs)
                command += ["-o", str(target)]
                message = self._run_command(command)
                if shows in ("model", "report"):  # The screen shows the rest of what these print.
                    message = f"Wrote {target}."
            except BaseException:
                shutil.rmtree(inputs, ignore_errors=True)
                raise
            job.cancelled = False  # The files are there, so it is too late.
            result = {"name": name, "kind": kind, "shows": shows, "message": message}
            result["command"] = as_typed(["facespace", *command])
            if shows == "pictures":
                self._corrections.read_all(project.add_folder(name))
            project.journal.set(f"result {name}", {**result, "notes": list(job.notes)})
            if not any(inputs.iterdir()):
                inputs.rmdir()
            return ""

        return self._jobs.start(kind, name, "Working", work)

    def _reserve(self, title: str) -> Path:
        """A new folder for the command's inputs, under a name that no result has had."""
        output, journal = self._project.output, self._project.journal
        with self._project.lock, explaining_write_errors(output):
            names = (f"{title}-{number}" for number in count(1))
            name = next(
                name
                for name in names
                if not any(map(os.path.lexists, (output / name, output / "_inputs" / name)))
                and not journal.get(f"result {name}")
            )
            (output / "_inputs" / name).mkdir(parents=True)
        return output / "_inputs" / name

    def _refresh(self, items: Sequence[Item]) -> None:
        """Landmark files may have been changed by another program."""
        for item in dict.fromkeys(items):
            self._corrections.refresh(item)
        if lacking := [item.problem or item.photo.name for item in items if not item.has_points]:
            raise FacespaceError(f"Some photos have no usable landmarks: {listing(lacking, 3)}")
