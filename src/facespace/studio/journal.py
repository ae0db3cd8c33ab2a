"""What the studio remembers between runs, in its output folder."""

import json
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from facespace.formats.outputs import explaining_write_errors

NAME = "studio.jsonl"


class Journal:
    """Values by key. Each is a line added to a file, so a crash can spoil only the last."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / NAME
        self._lock = threading.Lock()
        self._values: dict[str, Any] = {}
        for line in self._path.read_bytes().splitlines() if self._path.is_file() else ():
            with suppress(ValueError, TypeError):
                self._values.update(json.loads(line))

    def get(self, key: str, default: Any = None) -> Any:
        return self._values.get(key, default)

    def starting(self, prefix: str) -> list[Any]:
        """The values whose keys start so, the oldest first."""
        return [value for key, value in list(self._values.items()) if key.startswith(prefix)]

    def set(self, key: str, value: Any) -> None:
        with self._lock, explaining_write_errors(self._path):
            if self._values.get(key) != value:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                with self._path.open("a", encoding="ascii") as file:
                    file.write("\n" + json.dumps({key: value}))
                self._values[key] = value
