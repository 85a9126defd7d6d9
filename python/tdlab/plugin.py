"""What plugins of every kind have in common."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from tdlab.errors import Refusal
from tdlab.parameters import Parameter

if TYPE_CHECKING:
    from typing_extensions import Self

# Between the words of `MyTDLearner`.
WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_")


class Plugin:
    """The first line of a subclass's docstring is its summary in `tdlab plugin list`."""

    name: ClassVar[str]
    """What a scenario writes after `use:`. By default, `MyTD` is called `my-td`."""
    version: ClassVar[str] = "0"
    citation: ClassVar[str] = ""

    _kind: ClassVar[str]
    # It is a plugin, and not just a base for some, once it has one of these.
    _needed_methods: ClassVar[tuple[str, ...]]
    _parameters: ClassVar[list[Parameter]]
    _added_parameters: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = "-".join(word.lower() for word in WORD_BREAK.split(cls.__name__) if word)

    @classmethod
    def _declare(cls) -> None:
        """Finds its parameters as they now stand, and refuses settings that would have no effect."""
        if cls.__init__ is not Plugin.__init__:
            raise Refusal(
                f"{cls.__name__} has an `__init__`, which a scenario cannot reach; declare each parameter in "
                "the class, as in `k = tdlab.Real(1)`, and make any state in `start` or `build`"
            )
        attributes = {name: value for base in reversed(cls.__mro__) for name, value in vars(base).items()}
        for name in attributes.keys() & cls._added_parameters:
            raise Refusal(
                f"{cls.__name__} sets `{name}`, which tdlab declares for every learner; give it in the scenario"
            )
        cls._parameters = [value.named(name) for name, value in attributes.items() if isinstance(value, Parameter)]

    @classmethod
    def _overrides(cls, method: str) -> bool:
        """Whether it has this method from elsewhere than tdlab's base class for its kind."""
        base = next(base for base in cls.__mro__ if "_kind" in vars(base))
        return getattr(cls, method) is not getattr(base, method)

    @classmethod
    def _abilities(cls) -> dict[str, bool]:
        """By the names that `tdlab._native` has for them."""
        return {}

    @classmethod
    def _create(cls, *arguments: Any) -> object:
        """Makes the object that the host's calls go to."""
        raise NotImplementedError

    @classmethod
    def _with_values(cls, values: Sequence[Any]) -> Self:
        plugin = cls()
        plugin._take_values(values)
        return plugin

    def _take_values(self, values: Sequence[Any]) -> None:
        for parameter, value in zip(self._parameters, values, strict=True):
            setattr(self, parameter.attribute, None if value is None else parameter.read(value))
