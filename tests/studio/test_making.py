"""Previews, exports, and the commands that are shown for them."""

import io
import shlex
import shutil
import threading

import numpy as np
import pytest
from PIL import Image
from serving import contents, marked_face, marked_folder

import facespace as fs
from facespace.progress import track
from facespace.studio.tools import TOOLS


def order(studio, tool, names=(), **values):
    ids = studio.ids(*names)
    ends = {"first": ids[:1], "second": ids[1:2], "start": ids[:2], "end": ids[2:], "average": ids}
    return {"tool": tool, "faces": ids, "shown": ids[0], "values": ends | values}


def pixels(source):
    return np.asarray(Image.open(source).convert("RGBA"), float)


def check_command(cli, studio, result):
    """The command that is shown writes the same files again, as it stands."""
    folder = studio.output / result["name"]
    written = contents(folder)
    shutil.rmtree(folder)
    run = cli(*shlex.split(result["command"])[1:])
    assert run.code == 0, run.err
    assert contents(folder) == written != {}


CASES = [
    ("average", {"texture": 0.5, "mirror": True}, "average.png"),
    ("morph", {"steps": 5, "share": 0.25, "only": "shape"}, "morph_01.png"),
    ("morph", {"steps": 3, "region": "eyes", "invert": True, "align": ""}, "morph_01.png"),
    ("transform", {"shape": -0.75, "color": 0.5, "color_method": "difference"}, "0.png"),
    ("caricature", {"shape": 1, "color": 0.25, "size": "46x56"}, "0.png"),
    ("symmetrize", {"only": "shape", "in_place": True}, "0.png"),
    ("mask", {"region": "oval", "background": "transparent", "align": "procrustes"}, "0.png"),
    ("equalize", {"match": "histogram"}, "0.png"),
]


def test_every_tool_has_a_case():
    assert {tool for tool, _, _ in CASES} == set(TOOLS)


@pytest.mark.parametrize(("tool", "values", "file"), CASES)
def test_preview_export_and_command_agree(start, photos, cli, tool, values, file):
    studio = start(photos)
    body = order(studio, tool, **values)
    preview = studio.send("POST", "api/preview", body)
    assert preview.status == 200, preview.content
    result = studio.finish("exports", body)
    exported = pixels(studio.output / result["name"] / file)
    # A preview is a JPEG, which alone accounts for this much.
    assert np.abs(pixels(io.BytesIO(preview.content)) - exported).mean() < 1.6
    check_command(cli, studio, result)


@pytest.mark.parametrize("kind", ["folder", "found", "zip", "array"])
def test_an_export_uses_just_the_chosen_faces_with_their_corrections(start, tmp_path, cli, kind):
    data = tmp_path / "photos"
    marked_folder(data, 7, None if kind in ("found", "array") else ".tem")
    if kind == "zip":
        data = shutil.make_archive(data, "zip", data)
    if kind == "array":
        np.save(data := tmp_path / "faces.npy", [marked_face(n)[0] for n in range(7)])
    studio = start(data)
    names = list(studio.photos())[1:6]
    studio.move(names[0], by=(6, 6))
    faces = [
        fs.Stimulus(name, marked_face(number)[0], fs.Landmarks(studio.landmarks(name)["points"]))
        for number, name in enumerate(names, 1)
    ]
    result = studio.finish("exports", order(studio, "average", names))
    exported = np.asarray(Image.open(studio.output / result["name"] / "average.png"), int)
    assert np.abs(exported - fs.average(faces).pixels).max() <= 1
    check_command(cli, studio, result)


def test_results_inside_data_are_not_taken_for_its_landmarks(start, tmp_path):
    studio = start(marked_folder(tmp_path, 2, None))
    found = studio.landmarks("0.png")["points"]
    studio.finish("exports", order(studio, "symmetrize"))
    studio = start(tmp_path)
    assert studio.statuses() == {"0.png": "found", "1.png": "found"}
    assert studio.landmarks("0.png")["points"] == found


def test_results_are_inputs_to_the_next_step(start, photos, tmp_path, cli):
    table = tmp_path / "info.csv"
    table.write_text("file,age,town\n0.png,-old,Ur\n1.png,-old,Ys\n2.png,new,Ur\n3.png,new,Ys\n")
    studio = start(photos, labels=[str(table)])
    averages = studio.finish("exports", order(studio, "average", by="age"))
    made = start(photos).photos(averages["name"])
    assert sorted(made) == ["-old.png", "new.png"]
    studio = start(photos)
    ends = {"start": [made["-old.png"]["id"]], "end": [made["new.png"]["id"]]}
    check_command(cli, studio, studio.finish("exports", order(studio, "transform", **ends)))


def test_a_model_is_fitted_explored_and_used(start, tmp_path, cli):
    studio = start(marked_folder(tmp_path / "photos", 6))
    body = order(studio, "transform", along="axis", axis="shape_2")
    assert "no model yet" in studio.send("POST", "api/preview", body).error
    studio.finish("model/fit", {"faces": studio.ids()})
    model = fs.load_model(studio.output / "model-1/model.facespace")
    scores = np.zeros(model.components)
    scores[1] = 2 * np.sqrt(model.variances[1])
    result = studio.finish("model/face", {"scores": {"shape_2": 2}})
    exported = np.asarray(Image.open(studio.output / result["name"] / "face.png"))
    assert np.abs(exported - model.reconstruct(scores).clip(0, 255)).max() < 0.6
    check_command(cli, studio, studio.finish("exports", body))


def test_a_cancelled_or_failed_export_leaves_nothing(start, photos, monkeypatch):
    studio, reached, go_on = start(photos), threading.Event(), threading.Event()

    def slowly(items, task, total):
        for item in track(items, task, total):
            yield item
            if task == "Writing pictures":
                reached.set()
                go_on.wait(30)

    before = studio.state() and contents(studio.output)
    monkeypatch.setattr("facespace.parallel.track", slowly)
    job = studio.send("POST", "api/exports", order(studio, "morph")).json
    assert reached.wait(30)
    assert studio.send("GET", "api/state").json["jobs"][0]["total"] == 11
    studio.send("POST", f"api/jobs/{job['number']}/stop")
    go_on.set()
    assert studio.state()["jobs"] == []
    studio.send("POST", "api/exports", order(studio, "morph", size="wide"))
    [failed] = studio.state()["jobs"]
    assert failed["state"] == "failed" and "wide" in failed["message"]
    assert contents(studio.output) == before
