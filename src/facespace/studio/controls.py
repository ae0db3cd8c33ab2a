"""A setting of a tool: how the page shows it, and how it is written on the command line."""

from dataclasses import dataclass
from typing import Any, Literal

from facespace.errors import FacespaceError

Kind = Literal["slider", "number", "choice", "switch", "text", "column", "axis", "face", "faces"]


@dataclass(frozen=True)
class Control:
    """`flag` is the option, by default named after `key`; "" is for what the command does not take.

    `when` is another control's key and the value under which this one applies. Of the controls in
    `needs`, one must be set for this one to have an effect. `more` folds it away.
    """

    key: str
    kind: Kind
    label: str
    default: Any
    options: tuple[tuple[str, str], ...] = ()
    low: float = 0
    high: float = 0
    step: float = 1
    unit: str = "%"
    placeholder: str = ""
    flag: str | None = None
    when: tuple[str, str] | None = None
    needs: tuple[str, ...] = ()
    more: bool = False

    @property
    def option(self) -> str:
        return f"--{self.key.replace('_', '-')}" if self.flag is None else self.flag

    def checked(self, value: Any) -> Any:
        """The value that the page sent, if this control can have it."""
        match self.kind:
            case "slider" | "number":
                kinds = (int,) if self.kind == "number" else (int, float)
                if type(value) in kinds and self.low <= value <= self.high:
                    return value
                remedy = f"Give a number from {self.low:g} to {self.high:g}."
            case "face" | "faces":
                if isinstance(value, list) and value and (self.kind == "faces" or len(value) == 1):
                    return value
                remedy = "Choose a face that has landmarks."
            case "axis" if value == "":
                remedy = "Fit a model first, under Model."
            case _:
                allowed = self.kind != "choice" or any(value == key for key, _ in self.options)
                if type(value) is type(self.default) and allowed:
                    return value
                remedy = "Choose one of its values."
        raise FacespaceError(f"“{self.label}” has no usable value. {remedy}")

    def words(self, value: Any) -> list[str]:
        if not self.option or value is False or value == "":
            return []
        if self.kind == "switch":
            return [self.option]
        text = str(value)
        if self.kind == "slider":
            text = f"{100 * value:g}%" if self.unit == "%" else f"{value:g}"
        return option_words(self.option, text)


def option_words(option: str, text: str) -> list[str]:
    """Joined by "=", a value that starts with a dash is not taken for an option."""
    return [f"{option}={text}"] if text.startswith("-") else [option, text]
