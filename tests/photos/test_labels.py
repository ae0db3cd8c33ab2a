import unicodedata

import pytest
from pictures import noise_folder, sample, write

import facespace as fs
from facespace.photos.labels import name_labels


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        ("A1.jpg A12.jpg B1.jpg B2.jpg", "A A B B"),
        ("s01.happy s01.sad s02.happy.gif s02.sad.gif", "s01 s01 s02 s02"),
        ("Al_B_0001.jpg Al_B_0002.jpg Cy(1).jpg Cy.jpg", "Al_B Al_B Cy Cy"),
        ("User.1.1.jpg User.1.2.jpg User.2.1.jpg User.2.2.jpg", "User.1 User.1 User.2 User.2"),
        ("001A05.JPG 001A31a.JPG 001A31b.JPG 002A05.JPG 002A31a.JPG", "001A 001A 001A 002A 002A"),
        ("IMG_001.jpg IMG_002.jpg DSC_001.jpg DSC_002.jpg", None),
        ("download.jpg download(1).jpg images.jpg images(2).jpg", None),
        ("20240101_101.jpg 20240101_102.jpg 20240102_101.jpg 20240102_102.jpg", None),
        ("001_03.jpg 002_03.jpg 003_03.jpg", None),
        ("face1.jpg face2.jpg 1.jpg 2.jpg", None),
        ("A1.jpg A2.jpg A3_smile.jpg B1.jpg B2.jpg", None),
        ("trip1.jpg trip2.jpg zoo1.jpg zoo2.jpg me.jpg cake.jpg sea.jpg hat.jpg IMG_1.jpg", None),
    ],
)
def test_labels_from_file_names(names, labels):
    assert name_labels(names.split()) == (labels and labels.split())


def test_guessed_labels_are_announced_in_the_line_that_says_what_was_read(tmp_path, cli, caplog):
    noise_folder(tmp_path, ["A1.png", "A2.png", "B1.png", "B2.png"])
    guess = "labels guessed from the file names (A, B)"
    for read in (fs.load, fs.open_photos):
        caplog.clear()
        read(tmp_path)
        assert guess in caplog.text
    run = cli("info", tmp_path, "--json")
    assert run.err == f"Read 4 faces: 10x12 gray, as given; {guess}.\n"
    assert run.json["inferred"] == [guess]


def test_downloaded_photos_are_enrolled_under_their_folder(tmp_path, cli):
    for first, person in ((0, "Ada"), (10, "Bob")):
        for at, name in enumerate(["download (1)", "download (2)", "images (1)", "images (2)"]):
            write(tmp_path / person / f"{name}.png", sample().images[first + at])
        assert cli("enroll", tmp_path / "m", tmp_path / person).code == 0
    assert [
        found.label for found in fs.load_model(tmp_path / "m").identify_all(sample()[[0, 10]])
    ] == [
        "Ada",
        "Bob",
    ]


def test_a_folder_named_like_some_of_its_files_is_one_person(tmp_path):
    folder = noise_folder(tmp_path / "Ada", ["ada1.png", "ada2.png", "zoo1.png", "zoo2.png"])
    assert {photo.label for photo in fs.open_photos(folder, lone_folder_label=True)} == {"Ada"}


def test_differences_that_nobody_can_see_do_not_split_a_label(tmp_path):
    name = "José Ruiz"
    spellings = [name, unicodedata.normalize("NFD", name), "José\u00a0Ruiz", "José  Ruiz\u200b"]
    folder = noise_folder(tmp_path / "d", ["1.png", "2.png", "3.png", "4.png"])
    rows = "".join(f"{at}.png,{text}\n" for at, text in enumerate(spellings, 1))
    (tmp_path / "t.csv").write_text(f"file,person\n{rows}", "utf-8")
    faces = fs.load(folder, labels=tmp_path / "t.csv")
    assert faces.labels == fs.FaceSet.from_arrays(faces.images, spellings).labels == [name] * 4
    assert len(faces.filter(label=spellings[2])) == 4
    noise_folder(tmp_path / "e", [f"{text}/{at}.png" for at, text in enumerate([*spellings, "Bo"])])
    assert set(fs.load(tmp_path / "e").labels) == {name, "Bo"}
