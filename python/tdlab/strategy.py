"""Strategies: searches for the best values of a learner's parameters."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from tdlab.errors import Error
from tdlab.plugin import Plugin

if TYPE_CHECKING:
    from numpy.random import Generator


class Request(NamedTuple):
    """A candidate, and where to run it."""

    candidate: int
    """An index into the strategy's `candidates`."""
    place: int = 0
    """In trials a stream: equal numbers give equal experience. Online a slot."""
    tag: int = 0
    """The strategy's own note, which comes back with the loss."""


class Observation(NamedTuple):
    """A request, and what it led to."""

    candidate: int
    place: int
    tag: int
    loss: float
    """The objective, where less is better. It is inf if the learner diverged."""
    weight: float
    """Its weight in a fair mean."""


class Strategy(Plugin):
    """One search. tdlab calls `ask` and `tell` in turn until the budget is spent."""

    several_parameters: ClassVar[bool] = False
    """Whether it can choose several parameters at once."""
    keeps_slots: ClassVar[bool] = False
    """Whether, online, it always asks for the slots 0, 1, 2… in order, and for as many as at first."""

    candidates: list[float]
    """The values to choose among, increasing. With several parameters they are only numbers from 0."""
    grid: dict[str, list[float]]
    """Each parameter's values. Candidates are numbered with the last parameter changing fastest."""
    budget: int
    """The number of trials allowed or, online, the number of segments."""
    is_online: bool
    can_hand_over: bool
    """Whether `round` can have one living learner take over another's weights."""
    random: Generator
    """The only randomness that it may use."""

    _kind = "strategy"
    _needed_methods = ("ask",)

    def start(self) -> None:
        """Makes its state. It may raise a `tdlab.Refusal`."""

    def ask(self) -> Iterable[Request]:
        """In trials, no more than the budget has left, and none to finish early. Online, one for each slot."""
        raise NotImplementedError

    def round(self) -> tuple[int, Sequence[int]]:
        """Online, follows each `ask`: the segments that it holds for, and whose weights each slot first takes."""
        return 1, ()

    def tell(self, observations: list[Observation]) -> None:
        """Takes losses. Online one can come a segment late, or not at all."""
        raise NotImplementedError(f"{type(self).__name__} needs a method `tell`")

    def recommend(self) -> int | Request:
        """The best candidate so far and, online, the living slot to use."""
        raise NotImplementedError(f"{type(self).__name__} needs a method `recommend`")

    def diagnose(self) -> Mapping[str, Sequence[float]]:
        """Pieces of its state, for the sink `jsonl`."""
        return {}

    @classmethod
    def _abilities(cls) -> dict[str, bool]:
        return {"several_parameters": cls.several_parameters, "keeps_slots": cls.keeps_slots}

    @classmethod
    def _create(cls, *arguments: Any) -> object:
        return Search(cls, *arguments)


class Search:
    """A strategy, as the host calls it."""

    def __init__(
        self,
        kind: type[Strategy],
        values: Sequence[Any],
        candidates: list[float],
        axes: list[tuple[str, list[float]]],
        budget: int,
        is_online: bool,
        can_hand_over: bool,
        seed: int,
    ) -> None:
        from numpy.random import default_rng

        self.strategy = strategy = kind._with_values(values)
        strategy.candidates = candidates
        strategy.grid = dict(axes)
        strategy.budget = budget
        strategy.is_online = is_online
        strategy.can_hand_over = can_hand_over
        strategy.random = default_rng(seed)
        strategy.start()

    def ask(self) -> list[Request]:
        requests = self.strategy.ask()
        if requests is None:
            raise Error("`ask` must return a list of tdlab.Request, which is empty to finish early")
        return [checked(request, "ask") for request in requests]

    def round(self) -> tuple[int, list[int]]:
        segments, sources = self.strategy.round()
        return segments, list(sources)

    def tell(self, observations: list[tuple[int, int, int, float, float]]) -> None:
        self.strategy.tell([Observation(*fields) for fields in observations])

    def recommend(self) -> Request:
        return checked(self.strategy.recommend(), "recommend")

    def diagnose(self) -> dict[str, list[float]]:
        return {name: list(values) for name, values in self.strategy.diagnose().items()}


def checked(request: Any, method: str) -> Request:
    """A bare index will do for a request."""
    fields = request if isinstance(request, tuple) else (request,)
    if not all(isinstance(field, Integral) and int(field) >= 0 for field in fields):
        raise Error(f"`{method}` must name a candidate by its index in `self.candidates`, and gave {request!r}")
    return Request(*fields)
