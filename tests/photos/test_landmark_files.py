import numpy as np
import pytest
from pictures import noise_folder, write
from PIL import Image

import facespace as fs


def imglab(path, images):
    """As dlib writes it: names unescaped, in UTF-8, under a declaration of ISO-8859-1."""
    lines = ["<?xml version='1.0' encoding='ISO-8859-1'?>", "<dataset><name>a & b</name><images>"]
    for name, size, x, y in images:
        lines += [
            f"<image file='{name}'{size}>",
            f"<box><part name='0' x='{x}' y='{y}'/></box></image>",
        ]
    path.write_bytes("\n".join([*lines, "</images></dataset>"]).encode())


def test_names_in_dlib_files_are_intact(tmp_path):
    names = ["A & B.png", "José.png", "O'Brien.png"]
    imglab(
        noise_folder(tmp_path, names) / "all.xml", [(n, "", at, 3) for at, n in enumerate(names)]
    )
    assert [photo.landmarks.points[0, 0] for photo in fs.open_photos(tmp_path)] == [0, 1, 2]


def turned_photo(folder, orientation):
    """A photo that is stored 40 wide and 24 high, with a bright pixel at (30, 5)."""
    pixels, exif = np.zeros((24, 40), np.uint8), Image.Exif()
    pixels[5, 30], exif[0x0112] = 255, orientation
    write(folder / "a.jpg", pixels, exif=exif, quality=100)


def marks_the_bright_pixel(folder):
    (photo,) = fs.open_photos(folder)
    x, y = photo.landmarks.points[0].astype(int)
    return photo.read()[y, x] > 200


@pytest.mark.parametrize("size", ["", " width='40' height='24'"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_dlib_points_turn_with_their_photo(tmp_path, orientation, size):
    turned_photo(tmp_path, orientation)
    imglab(tmp_path / "a.xml", [("a.jpg", size, 30, 5)])
    assert marks_the_bright_pixel(tmp_path)
    fs.write_landmarks(tmp_path / "a.xml", fs.open_photos(tmp_path)[0].landmarks, overwrite=True)
    assert marks_the_bright_pixel(tmp_path)


@pytest.mark.parametrize("size", ["", " width='24' height='40'"])
def test_points_that_were_placed_on_the_upright_photo_stay(tmp_path, size):
    turned_photo(tmp_path, 6)
    imglab(tmp_path / "a.xml", [("a.jpg", size, 18, 30)])
    assert marks_the_bright_pixel(tmp_path)
