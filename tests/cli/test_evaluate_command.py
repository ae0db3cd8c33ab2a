import pytest
from pictures import face_folder, sample, write

import facespace as fs
from facespace.cli.commands import evaluate as command
from facespace.evaluation import pipeline


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return face_folder(tmp_path_factory.mktemp("faces"), people=14, each=4)


def test_the_command_gives_what_the_function_does(cli, folder):
    words = "--method eigen --components 2 --scaling whiten --neighbors 3 --split random:3 --seed 2"
    printed = cli("evaluate", folder, *words.split(), "--repeats", 2, "--json").json
    options = {"components": 2, "scaling": "whiten", "neighbors": 3, "split": "random:3"}
    assert printed == fs.evaluate(folder, seed=2, repeats=2, **options).to_dict()
    assert printed["total"] == 28
    assert printed["total"] - printed["correct"] == len(printed["mistakes"]) > 0


def test_the_text_names_mistakes_and_marks_a_fit_on_all(cli, folder):
    result = fs.evaluate(folder, components=1, fit_on_all=True)
    text = cli("evaluate", folder, "--components", 1, "--fit-on-all").out
    assert text.startswith(f"{result.correct} of 56 correct")
    assert "not a held-out accuracy" in text
    assert all(f"\n{mistake.file} " in text for mistake in result.mistakes)
    assert "not a held-out" not in cli("evaluate", folder, "--components", 1).out


def test_a_few_labels_get_a_matrix_and_unlabeled_faces_a_prediction(cli, folder, tmp_path):
    write(tmp_path / "who.png", sample().images[17])
    run = cli("evaluate", folder / "s1", folder / "s2", "--method=fisher", "--unlabeled", tmp_path)
    lines = [line.split()[:3] for line in run.out.splitlines()]
    assert ["s1", "4", "0"] in lines
    assert ["s2", "0", "4"] in lines
    assert lines[-1][:2] == ["who.png", "s2"]


def test_by_keeps_groups_whole_and_a_column_can_be_the_split(cli, folder, tmp_path):
    rows = [
        f"s{person}/{photo}.png,{'test' if photo > 3 else 'train'},{(photo + 1) // 2}"
        for person in range(1, 15)
        for photo in range(1, 5)
    ]
    table = tmp_path / "table.csv"
    rows = [f"{row},{row.partition('/')[0]}" for row in rows]
    table.write_text("\n".join(["file,part,session,person", *rows]))
    common = "evaluate", folder, "--labels", table, "--method", "pixels", "--json"
    assert cli(*common, "--split", "column:part").json["total"] == 14
    result = fs.evaluate(fs.load(folder, labels=table), method="pixels", by="session")
    assert all((p.file[-5] in "12") != (p.match[-5] in "12") for p in result.predictions)
    assert cli(*common, "--by", "session").json["correct"] == result.correct


def test_a_contradiction_exits_with_a_message(cli, folder):
    run = cli("evaluate", folder, "--method", "pixels", "--components", 5)
    assert run.code == 2
    assert "does not take --components" in run.err


def test_the_parser_offers_every_choice():
    from argparse import ArgumentParser

    parser = ArgumentParser()
    command.configure(parser)
    for choices in pipeline.METHODS, pipeline.FEATURES, pipeline.SCALINGS, pipeline.CLASSIFIERS:
        assert "{" + ",".join(choices) + "}" in parser.format_help()


def test_the_four_people_of_the_course(cli, data):
    common = "evaluate", data / "ece417", "--split", "loo", "--json", "--method"
    assert cli(*common, "pixels").json["correct"] == 71
    course = cli(*common, "eigen", "--variance", 0.95, "--scaling", "singular", "--fit-on-all").json
    assert (course["correct"], course["total"], course["fit_on_all"]) == (77, 80, True)
