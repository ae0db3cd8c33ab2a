import csv
import json
from pathlib import Path

import numpy as np
import pytest
from planted import planted, planted_folder, planted_model

import facespace as fs
from facespace.models.scores import read_scores


def noisy(values, noise=0.5, seed=0):
    return values + noise * np.random.default_rng(seed).standard_normal(len(values))


def mouth_and_jaw(shape):
    """Their widths in units of the planted factors."""
    widths = np.ptp(shape[48:, 0]), np.ptp(shape[:17, 0])
    usual = np.ptp(planted_model().mean_shape[48:, 0]), np.ptp(planted_model().mean_shape[:17, 0])
    return (np.divide(widths, usual) - 1) / (0.1, 0.04)


@pytest.fixture(scope="module")
def model():
    faces, factors = planted()
    traits = {
        "smile": 4 + noisy(factors[:, 0] + factors[:, 2]),
        "chance": noisy(0 * factors[:, 0], seed=5),
    }
    return fs.with_traits(planted_model(), faces, traits)


def test_a_planted_direction_is_recovered_from_noisy_ratings(model):
    trait, (others, factors) = model.traits["smile"], planted(60, seed=1)
    truth = 4 + factors[:, 0] + factors[:, 2]
    predicted = trait.predict(model.project(others))
    assert np.corrcoef(predicted, truth)[0, 1] > 0.95
    assert np.polyfit(predicted, truth, 1)[0] == pytest.approx(1, abs=0.15)
    assert trait.predictive
    assert trait.interval[0] < trait.r < trait.interval[1]
    # One standard deviation of the ratings is 1.5, and mouth and shading each give half of it.
    mouth, jaw = mouth_and_jaw(model.reconstruct_landmarks(trait.step))
    assert (mouth, jaw) == pytest.approx((0.75, 0), abs=0.2)


def test_a_control_is_left_unchanged():
    faces, factors = planted()
    traits, control = {"both": noisy(factors[:, 0] + factors[:, 1])}, {"jaw": factors[:, 1]}
    free = fs.with_traits(planted_model(), faces, traits).traits["both"]
    fitted = fs.with_traits(planted_model(), faces, traits, control=control)
    held, jaw = fitted.traits["both"], fitted.traits["jaw"]
    assert jaw.weights @ held.step == pytest.approx(0, abs=1e-9)
    assert held.weights @ held.step == pytest.approx(1)
    assert mouth_and_jaw(fitted.reconstruct_landmarks(free.step))[1] > 0.5
    assert abs(mouth_and_jaw(fitted.reconstruct_landmarks(held.step))[1]) < 0.05


def test_a_trait_that_only_follows_its_control_is_not_predictive():
    faces, factors = planted()
    traits, control = {"x": noisy(factors[:, 1])}, {"jaw": factors[:, 1]}
    assert (
        not fs.with_traits(planted_model(), faces, traits, control=control).traits["x"].predictive
    )


def test_an_axis_that_predicts_nothing_says_so_wherever_it_is_used(model, caplog):
    chance, face = model.traits["chance"], planted()[0][0]
    moved = fs.transform(face, *fs.axis_ends(model, "chance"))[0]
    assert "does not predict" in caplog.text
    assert "does not predict" in json.dumps(moved.settings)
    assert "does not predict" in json.dumps(fs.synthesize(model, 1)[0].settings)
    # Its step stays within the range of real faces.
    assert chance.scores(model.project(planted()[0])).std(ddof=1) >= 1 - 1e-9
    caplog.clear()
    fs.axis_ends(model, "Smile")
    assert not caplog.text


def test_a_transform_moves_a_face_by_standard_deviations_of_the_trait(model):
    faces, trait = planted()[0][:3], model.traits["smile"]
    moved = fs.transform(faces, *fs.axis_ends(model, "smile"), shape=1, color=1, whole_image=True)
    change = trait.scores(model.project(moved)) - trait.scores(model.project(faces))
    np.testing.assert_allclose(change, 1, atol=0.15)


def test_traits_are_saved_with_the_model(model, tmp_path):
    fs.save(model, tmp_path / "m.facespace")
    opened = fs.load_model(tmp_path / "m.facespace")
    assert [each.summary() for each in opened.traits.values()] == [
        each.summary() for each in model.traits.values()
    ]
    np.testing.assert_array_equal(opened.traits["smile"].step, model.traits["smile"].step)
    assert model.truncated(20, 20).traits
    assert not model.truncated(components=5).traits


def test_a_kept_file_with_traits_opens():
    trait = fs.load_model(Path(__file__).parents[1] / "fixtures/version2/traits.facespace").traits[
        "smile"
    ]
    assert (trait.predictive, trait.controls, trait.reliability.ratings_per_face) == (
        True,
        ("jaw",),
        3,
    )
    assert trait.weights @ trait.step == pytest.approx(1)


def test_tables_of_scores_set_traits(model, tmp_path):
    def scores(text):
        (tmp_path / "s.csv").write_text(text)
        return read_scores(model, tmp_path / "s.csv")[0]

    smile, chance = model.traits.values()
    np.testing.assert_allclose(scores("smile_sd\n-2\n"), smile.moved([-2]), atol=1e-4)
    np.testing.assert_allclose(smile.predict(scores("file,smile\na,6\n")), 6)
    both = scores("shape_2_sd,smile_sd,chance_sd\n1,2,-1\n")
    np.testing.assert_allclose([smile.scores(both), chance.scores(both)], [[2], [-1]])
    with pytest.raises(fs.FacespaceError, match="disagree"):
        scores("smile_sd,smile_predicted\n2,1\n")


@pytest.mark.parametrize(
    ("traits", "control", "message"),
    [
        ({"x": [1, 2, 3]}, (), "80 faces but 3 values"),
        ({"x": [1, 2, 3] + [None] * 77}, (), "at least 6 people"),
        ({"shape_1": range(80)}, (), "own axis"),
        ({"x": range(80)}, {"y": range(0, 160, 2)}, "follows exactly from y"),
        ({"x": range(80)}, {"x": range(80)}, "its own control"),
        ((), {"x": range(80)}, "needs a trait"),
        ("age", (), "no column 'age'"),
    ],
)
def test_bad_traits_are_refused(traits, control, message):
    with pytest.raises(fs.FacespaceError, match=message):
        fs.with_traits(planted_model(), planted()[0], traits, control=control)


def test_the_commands_fit_project_and_rebuild(cli, tmp_path):
    folder, factors = planted_folder(tmp_path / "photos")
    table, file, scores = tmp_path / "t.csv", tmp_path / "m.facespace", tmp_path / "scores.csv"
    rows = (
        f"{n:03},{x:.3f},{'ab'[y > 0]}\n" for n, (x, y) in enumerate(factors[:, :2].tolist(), 1)
    )
    table.write_text("file,smile,jaw\n" + "".join(rows))
    fit = "fit", folder, "--labels", table, "--trait", "smile", "-o", file
    assert "--method appearance" in cli(*fit).err
    traits = cli(*fit, "--method", "appearance", "--control", "jaw", "--json").json["traits"]
    assert traits["smile"]["r"] > 0.9
    assert (traits["smile"]["predictive"], traits["jaw"]["ends"]) == (True, ["a", "b"])
    assert "smile, with jaw held constant: held-out r" in cli("info", file).out
    assert cli("project", file, folder, "--labels", table, "-o", scores).code == 0
    with scores.open() as lines:
        rows = list(csv.DictReader(lines))
    np.testing.assert_allclose([float(row["smile"]) for row in rows], factors[:, 0], atol=1e-3)
    assert np.corrcoef([float(row["smile_sd"]) for row in rows], factors[:, 0])[0, 1] > 0.9
    model = fs.load_model(file)
    np.testing.assert_allclose(read_scores(model, scores)[0], model.project(folder), atol=1e-3)


def test_reverse_correlation_recovers_what_an_observer_looks_for(cli, tmp_path):
    first, second, folder = tmp_path / "a.facespace", tmp_path / "b.facespace", tmp_path / "random"
    fs.save(planted_model(), first)
    assert cli("synthesize", first, "--count", 100, "-o", folder).code == 0
    shown = fs.load(folder)
    seen = noisy(np.array([mouth_and_jaw(shape)[0] for shape in shown.landmarks]))
    rows = (
        f"{name},{'yes' if x > 0 else 'no'}\n" for name, x in zip(shown.names, seen, strict=True)
    )
    (tmp_path / "answers.csv").write_text("file,happy\n" + "".join(rows))
    options = (
        "--method",
        "appearance",
        "--components",
        10,
        "--shape-components",
        10,
        "--labels",
        tmp_path / "answers.csv",
    )
    run = cli("fit", folder, *options, "--trait", "happy", "-o", second, "--json")
    assert run.json["traits"]["happy"]["predictive"]
    model = fs.load_model(second)
    low, high = model.reconstruct_landmarks(model.traits["happy"].moved([-1, 1]))
    mouth, jaw = mouth_and_jaw(high) - mouth_and_jaw(low)
    assert mouth > 1.5
    assert abs(jaw) < 0.25 * mouth


def test_age_is_predicted_in_the_london_set(data):
    faces = fs.load(data / "london/neutral_front", labels=data / "london/london_info.csv")
    age = fs.appearance_model(faces, traits="face_age").traits["face_age"]
    assert (age.faces, age.predictive) == (100, True)
    assert age.r > 0.5
