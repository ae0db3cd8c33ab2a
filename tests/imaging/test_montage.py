import numpy as np
import pytest

from facespace.errors import FacespaceError
from facespace.imaging.montage import CAPTION_HEIGHT, montage, shrink, stretch


def flat(level, shape=(4, 3)):
    return np.full(shape, level, np.uint8)


def test_stretch_is_linear_from_0_to_255_and_leaves_flat_input_gray():
    assert stretch(np.array([-2.0, -1.0, 3.0])).tolist() == [0, 51, 255]
    assert stretch(np.array([-128, 127], np.int8)).tolist() == [0, 255]
    assert (stretch(np.full((2, 2), 7.0)) == 128).all()


def test_tiles_go_row_by_row_with_white_between():
    sheet = montage([flat(10), flat(20), flat(30)], columns=2, gap=1)
    expected = np.full((9, 7), 255)
    expected[:4, :3], expected[:4, 4:], expected[5:, :3] = 10, 20, 30
    assert (sheet == expected).all()


def test_gray_and_color_of_different_sizes_share_a_sheet():
    red = np.full((4, 4, 3), (300.0, 0, 0))
    sheet = montage([flat(9, (2, 2)), red], gap=0, columns=2)
    assert sheet[1, 1].tolist() == [9, 9, 9]
    assert sheet[0, 0].tolist() == [255, 255, 255]
    assert sheet[0, 4].tolist() == [255, 0, 0]


def test_a_long_caption_stays_under_its_own_tile():
    sheet = montage([flat(0, (30, 30))] * 2, columns=2, captions=["W" * 40, ""])
    assert sheet.shape == (30 + CAPTION_HEIGHT, 62)
    assert sheet[30:, :30].min() < 100
    assert (sheet[30:, 30:] == 255).all()


def test_shrink_keeps_proportions_and_never_enlarges():
    assert shrink(flat(5, (200, 100)), 50).shape == (50, 25)
    assert shrink(flat(5), 50).shape == (4, 3)


def test_no_images_is_an_error():
    with pytest.raises(FacespaceError, match="at least one image"):
        montage([])
