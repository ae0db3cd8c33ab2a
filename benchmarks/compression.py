"""Compression.

Mean PSNR of held-out faces, from whole files of at most the given size. Models have default
options. WebP and JPEG get their best of 14 downscales and 101 qualities for each face and size;
"none" means that some face has no file that small. The codec was developed on ORL, UCLA and
London, with its constants tuned on faces outside these test parts; Yale B played no part in it.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import numpy as np

import facespace as fs
from benchmarks.harness import FACESPACE, Row, command_seconds, data, duration, seconds
from facespace.codec import standard_codecs
from facespace.parallel import map_threads

SIZES = (16, 64, 128, 256, 512, 1024)
# What tuned WebP reaches on the UCLA faces with four times and twice the bytes.
UCLA_TARGETS = {64: 27.4, 256: 31.2}


def run() -> Iterator[Row]:
    orl = fs.sample()
    yield _command(orl)
    yield from _compare("ORL, 10 unseen people", orl[:300], orl[300::5], {})
    folder = data("ucla_cs276a")
    ucla = fs.load(folder / "face", landmarks=folder / "landmark_87")
    yield from _compare("UCLA", *ucla.split("first:150"), UCLA_TARGETS)
    london = fs.load(data("london") / "neutral_front", color=True)
    yield from _compare("London, color", london[:90], london[90:], {})
    yale = fs.load(data("yaleb"), size=(84, 96))
    yield from _compare("Yale B at 84x96, 2 unseen people", yale[:512:2], yale[512::11], {})


def _command(faces: fs.FaceSet) -> Row:
    with tempfile.TemporaryDirectory() as name:
        model, photos, small = (Path(name, part) for part in ("model", "faces.npy", "small"))
        fs.save(fs.eigenfaces(faces[:300]), model)
        np.save(photos, faces[300:364].images)
        elapsed = command_seconds([FACESPACE, "compress", model, photos, "-o", small])
    return Row("`compress` of 64 ORL faces to 256 bytes, from start to exit", duration(elapsed))


def _compare(
    name: str, train: fs.FaceSet, test: fs.FaceSet, targets: dict[int, float]
) -> Iterator[Row]:
    models = {"appearance": fs.appearance_model(train), "eigenfaces": fs.eigenfaces(train)}
    codecs = {kind: fs.Codec(model) for kind, model in models.items()}
    standard = {format: _standard(test, format) for format in standard_codecs.FORMATS}
    for size in SIZES:
        ours = {kind: _quality(codec, test, size) for kind, codec in codecs.items()}
        peers = {format: curve[size] for format, curve in standard.items()}
        needed = max(targets.get(size, 0), peers["WebP"] or 0)
        target = f"{targets[size]} dB" if size in targets else "above WebP" * bool(needed)
        met = min(ours.values()) >= needed if needed else None
        work = f"{name}: {len(test)} faces, {size:,} bytes"
        yield Row(work, _decibels(ours), _decibels(peers), target, met)
    for kind, codec in codecs.items():
        yield _cost(f"{name}: {kind}", codec, test[:3], models[kind])


def _quality(codec: fs.Codec, faces: fs.FaceSet, size: int) -> float:
    files = list(codec.encode_each(faces, size))
    assert all(len(file) <= size for _, file in files)
    return fmean(standard_codecs.psnr(image, codec.decode(file)) for image, file in files)


def _standard(faces: fs.FaceSet, format: str) -> dict[int, float | None]:
    by_face = map_threads(
        lambda image: standard_codecs.tuned(image, format, SIZES), list(faces.images)
    )
    return {
        size: None
        if any(picture is None for picture in pictures)
        else fmean(map(standard_codecs.psnr, faces.images, pictures))
        for size, *pictures in zip(SIZES, *by_face, strict=True)
    }


def _cost(
    name: str, codec: fs.Codec, faces: fs.FaceSet, model: fs.FaceModel | fs.AppearanceModel
) -> Row:
    files = [file for _, file in codec.encode_each(faces, 256)]
    encode = seconds(lambda: list(codec.encode_each(faces, 256)), 0.3) / len(faces)
    decode = seconds(lambda: list(map(codec.decode, files)), 0.1) / len(faces)
    megabytes = sum(array.nbytes for array in model.to_stored().arrays.values()) / 1e6
    figures = f"encode {duration(encode)}; decode {duration(decode)}; model {megabytes:.1f} MB"
    return Row(f"{name}, one face in 256 bytes", figures)


def _decibels(values: dict[str, float | None]) -> str:
    return "; ".join(
        f"{name} {'none' if value is None else f'{value:.1f} dB'}" for name, value in values.items()
    )
