import h5py
import numpy as np
import pytest
from pictures import sample
from scipy.io import savemat

import facespace as fs
from facespace.formats.stacks import read_stack


@pytest.fixture(scope="module")
def faces():
    return sample().images[::25, 8:104:4, 10:82:4]


def cells(images):
    array = np.empty((1, len(images)), object)
    array[0, :] = list(images)
    return array


def column_major(images):
    return images.transpose(0, 2, 1).reshape(len(images), -1)


def save_v73(path, variables):
    def put(file, name, value):
        if value.dtype != object:
            return file.create_dataset(name, data=value.T)
        references = [put(file, f"#refs#/{name}{n}", cell).ref for n, cell in enumerate(value.flat)]
        return file.create_dataset(name, data=np.array(references)[:, None], dtype=h5py.ref_dtype)

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            put(file, name, value)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


LAYOUTS = {
    "rows x columns x n": lambda f: f.transpose(1, 2, 0),
    "rows x columns x 1 x n": lambda f: f.transpose(1, 2, 0)[:, :, None],
    "rows x columns x 3 x n": lambda f: f.transpose(1, 2, 0)[:, :, None].repeat(3, axis=2),
    "cells": cells,
    "flat rows": column_major,
    "flat columns": lambda f: column_major(f).T,
    "0 to 1": lambda f: column_major(f) / 255,
    "16 bits": lambda f: column_major(f).astype(np.uint16) * 257,
}


@pytest.mark.parametrize("save", [savemat, save_v73])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_matlab_layout_gives_the_same_upright_faces(tmp_path, faces, layout, save):
    save(tmp_path / "f.mat", {"X": LAYOUTS[layout](faces), "gnd": np.arange(16.0)[:, None] // 2})
    photos = fs.open_photos(tmp_path / "f.mat", size=(18, 24))
    assert np.allclose([photo.read(color=False) for photo in photos], faces, atol=1e-3)
    assert [photo.label for photo in photos][:4] == ["0", "0", "1", "1"]


def test_a_square_count_of_faces_is_not_taken_for_a_square_face(tmp_path):
    faces = sample().images[:, ::4, ::4]
    savemat(tmp_path / "f.mat", {"X": column_major(faces).T})
    with pytest.raises(fs.FacespaceError, match="size='23x28'"):
        read_stack(tmp_path / "f.mat", None, None)
    with pytest.raises(fs.FacespaceError, match="size='23x28'"):
        read_stack(tmp_path / "f.mat", None, (28, 23))


@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_square_faces_need_no_size_even_when_their_count_is_square(tmp_path, turn):
    faces = sample().images[:, 10:100:5, 1:91:5]
    savemat(tmp_path / "f.mat", {"X": turn(column_major(faces))})
    assert np.array_equal(read_stack(tmp_path / "f.mat", None, None).images, faces)


def test_three_gray_faces_are_not_one_color_face(tmp_path, faces):
    savemat(tmp_path / "f.mat", {"K": faces[:3].transpose(1, 2, 0)[:, :, None]})
    assert np.array_equal(fs.load(tmp_path / "f.mat").images, faces[:3])


def test_several_variables_are_listed_and_one_can_be_chosen(tmp_path, faces):
    stack = faces.transpose(1, 2, 0)
    names = np.array(["ann", "bo"] * 2, object)
    savemat(tmp_path / "f.mat", {"train": stack[..., 4:], "test": stack[..., :4], "who": names})
    with pytest.raises(fs.FacespaceError, match=r"train \(24x18x12\), test"):
        fs.load(tmp_path / "f.mat")
    assert fs.load(f"{tmp_path}/f.mat:test").labels == list(names)
    assert len(set(fs.load(f"{tmp_path}/f.mat:test", f"{tmp_path}/f.mat:train").names)) == 16


def test_an_odd_scale_is_kept_unrounded_and_reused_for_later_files(tmp_path, faces):
    np.save(tmp_path / "all.npy", faces / 5000)
    darkest = faces.max(axis=(1, 2)).argmin()
    np.save(tmp_path / "one.npy", faces[[darkest]] / 5000)
    loaded = fs.load(tmp_path / "all.npy")
    assert np.allclose(loaded.images, faces * (255 / faces.max()), atol=1e-3)
    later = fs.load(tmp_path / "one.npy").prepared_as(loaded.preparation)
    assert np.allclose(later.images[0], loaded.images[darkest])


def test_channels_may_come_first_and_one_color_image_is_one_face(tmp_path, faces):
    np.save(tmp_path / "first.npy", faces[:, None])
    np.save(tmp_path / "one.npy", np.dstack([faces[0]] * 3))
    assert np.array_equal(fs.load(tmp_path / "first.npy").images, faces)
    assert np.array_equal(fs.load(tmp_path / "one.npy").images, faces[:1])


def test_flat_numpy_rows_are_row_major(tmp_path, faces):
    np.save(tmp_path / "f.npy", faces.reshape(16, -1))
    assert np.array_equal(fs.load(tmp_path / "f.npy", size="18x24").images, faces)


@pytest.mark.parametrize(
    "values", [np.full((3, 8, 8), np.nan), np.zeros(5), np.zeros((2, 8, 8, 5)), np.array([{}])]
)
def test_an_array_that_holds_no_faces_is_named(tmp_path, values):
    np.save(tmp_path / "odd.npy", values)
    with pytest.raises(fs.FacespaceError, match=r"odd\.npy"):
        fs.load(tmp_path / "odd.npy")


@pytest.mark.parametrize("name", ["x.mat", "x.npy", "x.zip"])
@pytest.mark.parametrize("content", [b"", b"not what it says" * 20])
def test_a_damaged_collection_is_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(fs.FacespaceError, match=name):
        fs.load(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("ORL_32x32_v73", None),
        ("ORL_fea_columns", None),
        ("olivettifaces", None),
        ("orl_faces_56x46", "46x56"),
    ],
)
def test_real_files_are_upright(data, name, size):
    faces = fs.load(data / "mat" / f"{name}.mat", size=size)
    mean = faces.images.mean(axis=0)
    assert len(faces) == 400
    assert np.abs(mean - np.fliplr(mean)).mean() < np.abs(mean - np.flipud(mean)).mean()
    assert not np.isnan(faces[:10].landmarks).all()
