"""Remake the mean shape of WebMorph's scheme from the Face Research Lab London Set.

Usage: python scripts/make_webmorph_mean.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np

import facespace as fs
from facespace.imaging.similarity import procrustes_mean

if __name__ == "__main__":
    marked = [fs.read_landmarks(path) for path in sorted(Path(sys.argv[1]).rglob("*.tem"))]
    mean = marked[0].moved(procrustes_mean(np.array(marked)).round(1))
    target = Path(fs.__file__).with_name("landmarks") / "webmorph.tem"
    fs.write_landmarks(target, mean, overwrite=True)
