import json

import numpy as np
import pytest
from planted import planted_folder

import facespace as fs


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    folder, factors = planted_folder(tmp_path_factory.mktemp("traits") / "photos", 20)
    chance = np.random.default_rng(1).standard_normal(20)
    rows = (f"{n + 1:03},{x[0]},{chance[n]},{'ab'[n % 2]}\n" for n, x in enumerate(factors))
    (folder.parent / "t.csv").write_text("file,<i>smile,chance,group\n" + "".join(rows))
    return fs.load(folder, labels=folder.parent / "t.csv")


def test_columns_of_numbers_become_traits_and_chance_is_named(faces, tmp_path):
    report = fs.write_report(faces, tmp_path, only="traits")
    page = report.page.read_text("utf-8")
    found = json.loads(report.results.read_text("utf-8"))["sections"]["traits"]["traits"]
    assert {name: trait["predictive"] for name, trait in found.items()} == {
        "<i>smile": True,
        "chance": False,
    }
    assert "The axis chance does not predict" in page
    assert "<i>smile" not in page
    points = np.genfromtxt(
        tmp_path / "tables/traits_predicted_1_chart.csv", delimiter=",", skip_header=1
    )
    assert np.corrcoef(points[:, -2:].T)[0, 1] == pytest.approx(found["<i>smile"]["r"], abs=1e-4)


def test_chosen_traits_are_those_of_a_fitted_model(faces, tmp_path):
    chosen = {"traits": "<i>smile", "control": "group"}
    page = fs.write_report(faces, tmp_path, only="traits", **chosen).page.read_text("utf-8")
    trait = fs.appearance_model(faces, **chosen).traits["<i>smile"]
    assert str(trait).partition(", ")[2] in page
    assert "chance:" not in page
