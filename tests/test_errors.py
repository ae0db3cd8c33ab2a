import pytest

import facespace as fs
from facespace.errors import naming_options


@pytest.mark.parametrize(
    ("written", "in_python"),
    [
        ("--pca-components must be 1.", "`pca_components` must be 1."),
        ("With --skip-bad the rest go on.", "With skip_bad=True the rest go on."),
        ("Use --method eigen or fisher.", "Use method='eigen' or 'fisher'."),
        ("Give --landmarks auto.", "Give landmarks='auto'."),
        ("Use --split kfold:5, or --neighbors 3.", "Use split='kfold:5', or neighbors=3."),
        ("Give --size 23x28 (--scheduler).", "Give size='23x28' (`client`)."),
        ("Run `facespace fit --method appearance`.", None),
        ("my --old.png and a--b and '--x' are empty.", None),
    ],
)
def test_python_names_keywords_and_the_command_line_names_options(written, in_python):
    assert str(fs.FacespaceError(written)) == (in_python or written)
    with naming_options():
        assert str(fs.FacespaceError(written)) == written


def test_one_mistake_through_both(cli, tmp_path):
    with pytest.raises(fs.FacespaceError, match=r"^`repeats` must"):
        fs.evaluate(fs.sample(), repeats=5000)
    cli("sample", "-o", tmp_path)
    assert "Error: --repeats must" in cli("evaluate", tmp_path / "s1", "--repeats", 5000).err
