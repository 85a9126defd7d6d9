"""What learners of both kinds have. A lane is one configuration, and is the last axis of every array."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from tdlab.errors import Error
from tdlab.plugin import Plugin

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Problem:
    """What a learner is told of its problem."""

    gamma: float
    """The discount; 1 under average reward."""
    features: int
    is_tabular: bool
    """Whether each state has one feature, whose value is 1."""
    is_episodic: bool
    is_off_policy: bool
    actions: int = 0
    """Under control."""


class Trace:
    """Declares an array shaped like the weights, which is 0 at the start of every episode."""

    if TYPE_CHECKING:

        def __get__(self, instance: object, owner: type) -> Array: ...
        def __set__(self, instance: object, value: Array) -> None: ...


class AnyLearner(Plugin):
    average_reward: ClassVar[bool] = False
    """Whether it is for average-reward problems, and not for discounted and episodic ones."""
    curves: ClassVar[Sequence[str]] = ()
    """Numbers of its own that a scenario can measure. `mean-step` is read from `self.mean_step`."""

    problem: Problem
    lanes: int
    w: Array
    reward_rate: Array
    """Under average reward it starts at 0."""
    fixed_point_lambda: Any = np.nan
    """The λ of the TD fixed point that it aims at, which the metric `fixed-point-error` needs."""

    _traces: ClassVar[list[str]]
    _added_parameters = ("alpha", "alpha_decay", "alpha_offset", "alpha_power", "initial")

    @classmethod
    def _declare(cls) -> None:
        super()._declare()
        cls._traces = [name for name in dir(cls) if isinstance(getattr(cls, name), Trace)]

    def check(self) -> None:
        """May raise a `tdlab.Refusal`, if its parameters do not suit `self.problem`."""

    def start(self) -> None:
        """Makes any state of its own, at the start of each run."""

    def _start_run(self, weights: Array) -> None:
        self.w = weights
        self.reward_rate = np.full(self.lanes, 0.0 if self.average_reward else np.nan)
        for trace in self._traces:
            setattr(self, trace, np.zeros_like(weights))
        self.start()

    def _read(self, attribute: str, shape: tuple[int, ...]) -> Array:
        """An attribute that the host asks for. A lone number counts for every lane."""
        value = np.asarray(getattr(self, attribute), dtype=np.float64)
        if value.shape == shape:
            return value
        if value.ndim == 0 and len(shape) == 1:
            return np.full(shape, value)
        raise Error(f"`{attribute}` must have the shape {shape}, with the lanes last, and has {value.shape}")
