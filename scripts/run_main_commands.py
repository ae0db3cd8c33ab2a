"""Run the main commands in an empty folder, with the facespace that this Python has installed.

This is a quick check of an installation, on any system. The tests check the results in depth.
"""

import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

COMMANDS = """
sample -o faces
report faces/s1 faces/s2 faces/s3 -o report
evaluate faces --method eigen --components 20
fit faces/s1 faces/s2 faces/s3 -o eigen
fit faces/s1 faces/s2 --method appearance -o appearance
export eigen -o eigen.npz
project eigen faces/s4 -o scores.csv
synthesize appearance --count 2 -o new
landmarks faces/s1 -o points
align faces/s1 -o aligned
average faces/s1 -o mean.png
morph faces/s1/1.png faces/s2/1.png --steps 3 -o morph.gif
mask faces/s1/1.png -o masked
enroll family faces/s1 faces/s2 faces/s3
"""
OPTIONAL = {
    "constriction": [
        "compress appearance faces/s4/1.png -o small",
        "decompress appearance small -o back",
    ],
    "typst": ["report faces/s1 faces/s2 -o paper --pdf"],
}


def run(line: str, folder: str) -> str:
    program = Path(sys.executable).with_name("facespace")
    done = subprocess.run([program, *line.split(), "--json"], cwd=folder, capture_output=True)
    if done.returncode:
        sys.exit(f"`facespace {line}` failed:\n{done.stderr.decode(errors='replace')}")
    return done.stdout.decode()


def main() -> None:
    lines = COMMANDS.strip().splitlines()
    lines += [line for package, some in OPTIONAL.items() if find_spec(package) for line in some]
    with tempfile.TemporaryDirectory() as folder:
        for line in lines:
            run(line, folder)
        if '"label": "s2"' not in run("identify family faces/s2/1.png", folder):
            sys.exit("`facespace identify` did not name an enrolled photo.")
    import cv2
    import numpy

    versions = f"NumPy {numpy.__version__}, OpenCV {cv2.__version__}"
    print(f"{len(lines) + 1} commands ran on Python {sys.version.split()[0]}, {versions}.")


if __name__ == "__main__":
    main()
