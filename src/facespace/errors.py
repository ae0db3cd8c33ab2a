"""The one exception that bad input raises."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

_CHOICE = (
    r"(?:auto|always|never|head|mesh|best|pixels|eigen|fisher|random|knn|mean|shape|appearance|loo"
    r"|landmarks|procrustes|pupils)\b"
)
# A command in backticks is matched first, so that the options in it stay as they are.
_OPTION = re.compile(
    rf"`[^`]*`|(?<![^\s(])--([a-z][a-z-]*)(?![./]?\w)"
    r"(?: (\d+(?:\.\d+)?(?![\w%]|,\d))"
    rf"| ([a-z]+:\w+|{_CHOICE}(?: or {_CHOICE})*|[A-Z\d]+(?:[x:][A-Z\d]+)?\b(?!,\d)))?"
)
_KEYWORDS = {"scheduler": "client", "from": "start", "to": "end"}
_SWITCHES = ("overwrite", "skip_bad", "fit_on_all", "closed_set", "pdf", "notebook", "invert")
_command_lines: list[None] = []


class FacespaceError(ValueError):
    """Input that facespace cannot use. The message names the file, the cause and the remedy.

    Messages are written with the options of the command line, such as `--skip-bad`. In Python they
    show the keywords instead, such as `skip_bad=True`.

    Examples
    --------
    >>> try:
    ...     fs.evaluate(fs.sample(), repeats=0)
    ... except fs.FacespaceError as error:
    ...     print(error)
    `repeats` must be from 1 to 1000, not 0.
    """

    def __str__(self) -> str:
        message = super().__str__()
        return message if _command_lines else _OPTION.sub(_as_keyword, message)


@contextmanager
def naming_options() -> Iterator[None]:
    """Within the block, on every thread, errors name options and not keywords."""
    _command_lines.append(None)
    try:
        yield
    finally:
        _command_lines.pop()


def _as_keyword(match: re.Match[str]) -> str:
    option, number, text = match.groups()
    if option is None:
        return match[0]
    keyword = _KEYWORDS.get(option, option.replace("-", "_"))
    if number or text:
        return f"{keyword}={number or ' or '.join(map(repr, text.split(' or ')))}"
    return f"{keyword}=True" if keyword in _SWITCHES else f"`{keyword}`"
