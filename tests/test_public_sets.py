"""Run the commands of docs/public-sets.md on a miniature of each set."""

import glob
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from pictures import sample, snapshot, workbook, write

import facespace as fs

PAGE = (Path(__file__).parents[1] / "docs/public-sets.md").read_text("utf-8")


@pytest.fixture
def run(tmp_path, monkeypatch, cli):
    """Run each command under a heading of the page, and give its JSON."""
    monkeypatch.chdir(tmp_path)

    def results(title, command="info", *more):
        section = PAGE.partition(f"\n## {title}")[2].partition("\n## ")[0].replace("\\\n", "")
        for line in re.findall(r"^\$ facespace info (.*)", section, re.M):
            words = [name for word in shlex.split(line) for name in glob.glob(word) or [word]]  # noqa: PTH207
            yield cli(command, *words, *more, "--json").json

    return results


def save(names, make=lambda face: face, **options):
    for number, name in enumerate(names):
        write(Path(name), make(sample().images[number]), **options)


def lines(name, rows):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(f"{row}\r\n" for row in rows), newline="")


def test_olivetti(run):
    save(f"att_faces/s{person}/{number}.pgm" for person in (1, 2) for number in (1, 2))
    lines("att_faces/README", ["The ORL face database"])
    shutil.make_archive("att_faces", "zip", "att_faces")
    np.save("olivetti_faces.npy", sample()[8:12].resized((64, 64)).images / np.float32(255))
    np.save("olivetti_faces_target.npy", np.array([0, 0, 1, 1], np.int32))
    assert [info["labels"] for info in run("Olivetti")] == [{"s1": 2, "s2": 2}, {"0": 2, "1": 2}]


def test_yale(run):
    endings = ["01.gif", "01.glasses.gif", "01.happy", "02.happy", "02.sad"]
    save((f"yalefaces/subject{ending}" for ending in endings), format="GIF")
    lines("yalefaces/Readme.txt", ["The Yale Face Database"])
    shutil.make_archive("yalefaces", "zip", ".", "yalefaces")
    (info,) = run("Yale\n")
    assert info["labels"] == {"subject01": 3, "subject02": 2}


def test_cropped_yale_b(run):
    for person in ("yaleB01", "yaleB02"):
        start = f"CroppedYale/{person}/{person}_P00"
        save(f"{start}A{light}E+00.pgm" for light in ("+000", "+005", "-005", "-010"))
        save([f"{start}A+095E+00.pgm.bad"], format="PPM")
        write(Path(f"{start}_Ambient.pgm"), np.full((120, 160), 8, np.uint8))
        lines(f"{start}.info", [f"{person}_P00_Ambient.pgm"])
    shutil.make_archive("CroppedYale", "zip", ".", "CroppedYale")
    found = [(info["labels"], info["preparation"]) for info in run("Cropped Yale B")]
    assert found == [({"yaleB01": 4, "yaleB02": 4}, "92x112 gray, as given")] * 2


def test_lfw(run):
    names = ["Ada_King/Ada_King_0001", "Ada_King/Ada_King_0002", "Bo_Li/Bo_Li_0001"]
    save((f"lfw/{name}.jpg" for name in names), lambda f: snapshot(f, (250, 250), 1.2, 0, (70, 55)))
    Path(shutil.make_archive("lfw", "gztar", ".", "lfw")).rename("lfw.tgz")
    (info,) = run("Labeled Faces")
    assert (info["labels"], info["aligned"]) == ({"Ada_King": 2, "Bo_Li": 1}, True)


def test_celeba(run):
    names = [f"{number:06}.jpg" for number in range(1, 7)]
    save(f"img_align_celeba/{name}" for name in names)
    shutil.make_archive("img_align_celeba", "zip", ".", "img_align_celeba")
    rows = map("{} -1 {:2} -1".format, names, [1, -1, 1, -1, 1, 1])
    lines("list_attr_celeba.txt", [6, "5_o_Clock_Shadow Smiling Young ", *rows])
    lines("list_eval_partition.txt", map("{} {}".format, names, "000122"))
    parts = ["lefteye", "righteye", "nose", "leftmouth", "rightmouth"]
    rows = (f"{name} 28  52  62  52  45  70  32  88  60  88" for name in names)
    header = " ".join(f"{part}_x {part}_y" for part in parts)
    lines("list_landmarks_align_celeba.txt", [6, header, *rows])
    (info,) = run("CelebA")
    assert (info["labels"], info["landmarks"]) == ({"1": 4, "-1": 2}, 5)
    list(run("CelebA", "fit", "--split", "column:2", "-o", "model"))
    trained = fs.load(*(f"img_align_celeba/{name}" for name in names[:3])).images
    assert np.allclose(fs.load_model("model").mean, trained.mean(axis=0).ravel(), atol=1e-3)


def test_fer2013(run):
    faces = sample()[:4].resized((48, 48)).images
    cells = (" ".join(map(str, face.flat)) for face in faces)
    usage = ["Training", "Training", "PublicTest", "PrivateTest"]
    lines("fer2013.csv", ["emotion,pixels,Usage", *map("{},{},{}".format, "0330", cells, usage)])
    (info,) = run("FER2013")
    assert info["labels"] == {"0": 2, "3": 2}
    train, test = fs.load("fer2013.csv").split("column:Usage")
    assert np.array_equal(np.concatenate([train.images, test.images]), faces[[0, 1, 3]])


def test_utkface(run):
    starts = ["1_0_0", "25_1_3", "25_1_2", "61_1", "30_0_1"]
    names = [f"{start}_2017011622022465{number}.jpg" for number, start in enumerate(starts)]
    names[1] = names[1].replace(".jpg", " .jpg")
    save(f"UTKFace/{name}.chip.jpg" for name in names)
    shutil.make_archive("UTKFace", "gztar", ".", "UTKFace")
    points = " ".join(map(str, sample()[0].landmarks[0, :68].astype(int).flat))
    lines("landmark_lists/landmark_list_part1.txt", (f"{name} {points} " for name in names[:3]))
    lines("landmark_lists/landmark_list_part2.txt", [f"{names[3]} {points} "])
    (info,) = run("UTKFace")
    assert (info["labels"], info["unlabeled"], info["landmarks"]) == ({"0": 1, "1": 2}, 1, 68)
    assert info["columns"] == ["age", "gender", "race"]


def test_chicago_face_database(run):
    photos = ["AF-200-228-N", "BM-001-014-N", "BM-001-016-HO", "WF-003-003-N"]
    save(f"Images/CFD/{photo[:6]}/CFD-{photo}.jpg" for photo in photos)
    top = [["CFD 3.0 Norming Data"], ["Version", 3], [], [None, "S001", "S002", "R002", "R013"]]
    top += [["Model", "EthnicitySelf", "GenderSelf", "AgeRated", "Attractive"]]
    top += [[None, None, None, "R002_mean", "R013_mean"]]
    rows = [[model, model[0], model[1], 32.5, 4.1] for model in ("AF-200", "BM-001", "WF-003")]
    sheets = {
        "Codebook": [["VarId", "VarLabel"], ["S002", "GenderSelf"]],
        "CFD-MR U.S. Norming Data": [*top, ["MF-300", "M", "F", 25, 3]],
        "CFD U.S. Norming Data": top + rows,
    }
    path = workbook(Path("CFD 3.0 Norming Data and Codebook.xlsx"), **sheets)
    (info,) = run("Chicago")
    assert info["labels"] == {"F": 2, "M": 1}
    every = fs.open_photos("Images", labels=f"{path}:GenderSelf")
    assert [photo.label for photo in every] == ["F", "M", "M", "F"]
