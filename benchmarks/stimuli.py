"""Stimuli.

Whole commands on the London photos (1350x1350, color, 189 points), from start-up to the last
file written. Memory is the peak resident size.
"""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import FACESPACE, Row, Usage, data, duration, process

MOST_SECONDS, MOST_MB = 8, 500
# Threads do not peak at the same moment in every run.
MOST_GROWTH = 1.15


def run() -> Iterator[Row]:
    folder, table = data("london/neutral_front"), data("london/london_info.csv")
    photos = sorted(folder.glob("*.jpg"))
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch)

        def command(*words: object, to: str) -> Usage:
            return process([FACESPACE, *words, "-o", out / to, "--json"])

        whole = command("average", folder, to="all.png")
        met = whole.seconds < MOST_SECONDS and whole.peak_mb < MOST_MB
        target = f"{MOST_SECONDS} s, {MOST_MB} MB"
        yield Row(f"Average {len(photos)} photos", _used(whole), "", target, met)
        part = command("average", *photos[:25], to="part.png")
        flat = whole.peak_mb < MOST_GROWTH * part.peak_mb
        yield Row("Average 25 of them", _used(part), "", "as much memory", flat)

        ends = "--from", out / "means/female.png", "--to", out / "means/male.png"
        others = {
            "means": (
                "An average per sex",
                "average",
                folder,
                "--labels",
                table,
                "--by",
                "face_gender",
            ),
            "found.png": (
                "Average all, finding landmarks",
                "average",
                folder,
                "--landmarks",
                "auto",
            ),
            "texture.png": ("Average all, with texture", "average", folder, "--texture"),
            "morph": ("Morph in 11 steps", "morph", *photos[:2]),
            "moved": ("Transform 20 photos", "transform", *photos[:20], *ends),
            "symmetric": ("Symmetrize 20 photos", "symmetrize", *photos[:20]),
        }
        for to, (work, *words) in others.items():
            yield Row(work, _used(command(*words, to=to)))

        masked = command("mask", folder, "--equal-luminance", "--crop", to="masked")
        reached = [file["luminance"] for file in json.loads(masked.output)["files"]]
        spread = max(reached) / min(reached) - 1
        result = f"{_used(masked)}, spread {spread:.2%}"
        yield Row("Mask and crop all at equal luminance", result, "", "1%", spread < 0.01)


def _used(usage: Usage) -> str:
    return f"{duration(usage.seconds)}, {usage.peak_mb:.0f} MB"
