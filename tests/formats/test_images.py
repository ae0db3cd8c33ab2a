import io
import struct
import sys
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import noise, write
from PIL import Image

from facespace import FacespaceError
from facespace.formats.images import (
    decode_image,
    encode_png,
    image_orientation,
    image_size,
    is_image,
    read_image,
    resize,
)

# How a camera stores an upright picture under each EXIF orientation.
STORED = {
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.T,
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).T,
    8: lambda a: np.rot90(a, -1),
}


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize("orientation", STORED)
def test_exif_orientation_gives_the_upright_photo(tmp_path, orientation, suffix):
    upright = np.kron(noise(1, (3, 2)), np.ones((8, 8), np.uint8))
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = np.ascontiguousarray(STORED[orientation](upright))
    quality = {"quality": 100} if suffix == "jpg" else {}
    path = write(tmp_path / f"a.{suffix}", stored, exif=exif, **quality)
    assert np.array_equal(read_image(path), upright)
    assert image_size(io.BytesIO(path.read_bytes()), "a") == (16, 24)


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_sixteen_bits_span_black_to_white_unrounded(tmp_path, suffix):
    path = write(tmp_path / f"a.{suffix}", np.array([[0, 32768, 65535]], np.uint16))
    assert read_image(path)[0] == pytest.approx([0, 127.502, 255], abs=1e-3)


def test_palette_and_cmyk_equal_their_plain_twins(tmp_path):
    gray = np.kron(noise(2, (2, 2)), np.ones((8, 8), np.uint8))
    palette = Image.fromarray(255 - gray).convert("P")
    palette.putpalette([255 - level for level in range(256) for _ in range(3)])
    palette.save(tmp_path / "p.png")
    Image.fromarray(gray).convert("RGB").convert("CMYK").save(tmp_path / "c.jpg", quality=100)
    assert np.array_equal(read_image(tmp_path / "p.png"), gray)
    assert np.array_equal(read_image(tmp_path / "c.jpg", color=False), gray)


def test_what_lies_under_full_transparency_does_not_count(tmp_path):
    first, second = noise(0, (4, 4, 4)), noise(0, (4, 4, 4))
    first[:2, :, 3] = second[:2, :, 3] = 0
    second[:2, :, :3] = 7
    a, b = (read_image(write(tmp_path / f"{n}.png", p)) for n, p in enumerate([first, second]))
    assert np.array_equal(a, b)


def test_gray_is_itu_601(tmp_path):
    color = noise(0, (5, 5, 3))
    gray = read_image(write(tmp_path / "a.png", color), color=False)
    assert np.abs(gray - color @ [0.299, 0.587, 0.114]).max() <= 0.51


def test_a_large_jpeg_is_decoded_smaller_on_request(tmp_path):
    path = write(tmp_path / "a.jpg", noise(0, (801, 603)))
    pixels, scale = decode_image(io.BytesIO(path.read_bytes()), "a", longest=200)
    assert (pixels.shape, scale) == ((201, 151), 0.25)


def test_too_many_pixels_are_refused_from_the_header():
    data = bytearray(encode_png(noise()))
    data[16:24] = struct.pack(">II", 12000, 12000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.warns(Image.DecompressionBombWarning), pytest.raises(FacespaceError, match="limit"):
        decode_image(io.BytesIO(data), "huge.png")


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(["PNG", "JPEG", "BMP", "PPM", "TIFF"]), st.floats(0, 0.9))
def test_a_cut_off_file_is_named(kind, kept):
    buffer = io.BytesIO()
    Image.fromarray(noise(0, (40, 40))).save(buffer, kind)
    data = buffer.getvalue()
    with pytest.raises(FacespaceError, match="cut-off"):
        decode_image(io.BytesIO(data[: int(kept * len(data))]), "cut-off")


def test_floats_are_resized_as_eight_bits_are():
    image = np.clip(noise(0, (20, 16, 3)), 60, 200)
    assert np.abs(resize(image.astype(float), (7, 9)) - resize(image, (7, 9))).max() < 1.2


def exif_bytes(*entries):
    """Raw EXIF from (tag, type, count, four bytes), which Pillow would correct if it wrote them."""
    body = b"".join(struct.pack("<HHI4s", *entry) for entry in entries)
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(entries)) + body + bytes(4)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
@pytest.mark.parametrize(
    "entries",
    [
        [(0x0112, 3, 1, b"\6"), (0x011A, 2, 3, b"72")],
        [(0x010F, 11, 1, b"\0\0\x80?"), (0x0112, 3, 1, b"\6")],
        [(0x0112, 3, 1, b"\6"), (0x8769, 2, 4, b"bad")],
        [(0x0112, 2, 2, b"6")],
        [(0x0112, 1, 1, b"\6")],
    ],
    ids=["text for a number", "a number for text", "text for a pointer", "as text", "as a byte"],
)
def test_a_mistyped_exif_tag_does_not_stop_a_photo(tmp_path, suffix, entries):
    plain = read_image(write(tmp_path / f"plain.{suffix}", noise()))
    path = write(tmp_path / f"a.{suffix}", noise(), exif=exif_bytes(*entries))
    assert np.array_equal(read_image(path), np.rot90(plain, -1))
    assert image_size(io.BytesIO(path.read_bytes()), "a") == (12, 10)
    assert image_orientation(io.BytesIO(path.read_bytes()), "a") == 6


@pytest.fixture
def heic():
    """An upright picture, and a HEIC file that stores it on its side, as a phone does."""
    pillow_heif = pytest.importorskip("pillow_heif")
    upright = np.kron(noise(1, (6, 4, 1)), np.ones((16, 16, 3), np.uint8))
    stored, buffer = Image.fromarray(np.rot90(upright)), io.BytesIO()
    exif = exif_bytes((0x0112, 3, 1, b"\6"))
    pillow_heif.encode("RGB", stored.size, stored.tobytes(), buffer, quality=95, exif=exif)
    return upright, buffer.getvalue()


@pytest.mark.parametrize("name", ["a.HEIC", "a.jpg", "a.hif", "a"])
def test_heic_is_known_by_its_content(heic, name):
    upright, data = heic
    assert is_image(io.BytesIO(data))
    assert image_size(io.BytesIO(data), name) == (64, 96)
    assert np.abs(decode_image(io.BytesIO(data), name)[0] - upright.astype(int)).mean() < 1


def test_heic_without_its_decoder_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    data = b"\0\0\0\x18ftypheic" + bytes(40)
    assert is_image(io.BytesIO(data))
    with pytest.raises(FacespaceError, match=r"a\.jpg is a HEIC photo.*pillow-heif"):
        decode_image(io.BytesIO(data), "a.jpg")


def test_a_video_is_not_taken_for_heic():
    assert not is_image(io.BytesIO(b"\0\0\0\x14ftypqt  " + bytes(40)))


@pytest.mark.parametrize("shape", [(1, 1), (7, 5), (7, 5, 2), (1, 9, 3), (6, 1, 3), (7, 5, 4)])
def test_a_written_png_reads_back_in_pillow(shape):
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)[:, ::-1]
    Image.open(io.BytesIO(encode_png(pixels))).verify()
    assert np.array_equal(Image.open(io.BytesIO(encode_png(pixels))), pixels)
