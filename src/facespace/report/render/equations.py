"""LaTeX as MathML, which browsers draw themselves and the PDF's template typesets."""

from functools import cache


@cache
def _mathml(latex: str, display: str) -> str:
    from latex2mathml.converter import convert

    return convert(latex.strip(), display=display)


def inline(text: str) -> list[str]:
    """A text that holds `$...$`, as pieces: words and MathML in turn, starting with words."""
    pieces = text.split("$")
    pieces[1::2] = [_mathml(latex, "inline") for latex in pieces[1::2]]
    return pieces


def displayed(latex: str) -> list[str]:
    r"""One MathML element for each equation between `\qquad`, so that a long line can wrap."""
    return [_mathml(part, "block") for part in latex.split(r"\qquad") if part.strip()]
