"""A plugin's parameters, declared once as attributes of its class.

The host checks a scenario's values against them, sweeps them, and lists them in `tdlab plugin show`.
A parameter with no default is required, and one whose default is None may be left out.
"""

import json
import math
import numbers
from collections.abc import Sequence
from copy import copy
from typing import TYPE_CHECKING, Any

from tdlab.errors import Refusal

REQUIRED: Any = object()


class Parameter:
    attribute: str
    name: str
    kind = "text"
    default_type: Any = str
    minimum = -math.inf
    maximum = math.inf
    excludes_minimum = False
    is_adjustable = False
    is_shared = True
    choices: Sequence[str] = ()

    def __init__(self, default: Any = REQUIRED, help: str = "") -> None:
        self.is_required = default is REQUIRED
        self.default = None if self.is_required else default
        self.help = help
        if self.default is not None and not isinstance(default, self.default_type):
            raise TypeError(f"{default!r} cannot be the default of a tdlab.{type(self).__name__}")

    def named(self, attribute: str) -> "Parameter":
        parameter = copy(self)
        parameter.attribute = attribute
        # `lambda` is Python's own word, so it is declared as `lambda_`.
        parameter.name = attribute.removesuffix("_")
        return parameter

    def read(self, value: Any) -> Any:
        """What the plugin gets, for a value that the host has checked."""
        return value

    if TYPE_CHECKING:

        def __get__(self, instance: object, owner: type) -> Any: ...


class Real(Parameter):
    """A number. In a learner it is an array with a value for each lane, unless it is `shared`.

    A strategy can select it if it is `adjustable`. It may then change between two steps.
    """

    kind = "real"
    default_type = numbers.Real

    def __init__(
        self,
        default: float | None = REQUIRED,
        help: str = "",
        *,
        at_least: float = -math.inf,
        above: float | None = None,
        at_most: float = math.inf,
        adjustable: bool = False,
        shared: bool = False,
    ) -> None:
        super().__init__(default, help)
        self.minimum = at_least if above is None else above
        self.excludes_minimum = above is not None
        self.maximum = at_most
        self.is_adjustable = adjustable
        self.is_shared = shared


class Integer(Parameter):
    """A whole number, which all lanes share."""

    kind = "integer"
    default_type = numbers.Integral

    def __init__(
        self,
        default: int | None = REQUIRED,
        help: str = "",
        *,
        at_least: int = -(2**53),
        at_most: int = 2**53,
        adjustable: bool = False,
    ) -> None:
        super().__init__(default, help)
        self.minimum = at_least
        self.maximum = at_most
        self.is_adjustable = adjustable


class Flag(Parameter):
    """True or false."""

    kind = "flag"
    default_type = bool


class Text(Parameter):
    """Any text."""


class Choice(Parameter):
    """One of these texts, of which the first is the default."""

    def __init__(self, choices: Sequence[str], help: str = "") -> None:
        super().__init__(choices[0], help)
        self.choices = choices


class File(Parameter):
    """The text of a file that the scenario names; a table comes as CSV. Stored runs are keyed by it."""

    kind = "file"
    default_type = type(None)


class Numbers(Parameter):
    """A list of numbers, which is one value and not a sweep."""

    kind = "list"
    default_type = type(None)

    def read(self, value: list[str]) -> list[float]:
        try:
            return [float(item) for item in value]
        except ValueError:
            raise Refusal(f"`{self.name}` must be a list of numbers, not {', '.join(value)}") from None


class Options(Parameter):
    """A dict of numbers, flags, texts and lists of them. A list of one item comes as that item."""

    kind = "mapping"
    default_type = type(None)

    def read(self, value: list[tuple[str, str | None]]) -> dict[str, Any]:
        options: dict[str, list[Any]] = {}
        for key, text in value:
            if text is None:
                raise Refusal(f"`{self.name}` must be a mapping, such as {{{key}: true}}")
            options.setdefault(key, []).append(scalar(text))
        return {key: items if len(items) > 1 else items[0] for key, items in options.items()}


def scalar(text: str) -> Any:
    """What YAML would make of it. Any text is true in Python, so `no` must not stay text."""
    flags = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
    try:
        return json.loads(text)
    except ValueError:
        return flags.get(text.lower(), text)
