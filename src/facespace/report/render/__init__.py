"""The Jinja templates, with every value escaped."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

_environment = Environment(
    loader=PackageLoader("facespace.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}


def render(template: str, **values: Any) -> bytes:
    """A filled template in UTF-8. Bytes of a file name that are not text become `?`."""
    return _environment.get_template(template).render(values).encode(errors="replace")
