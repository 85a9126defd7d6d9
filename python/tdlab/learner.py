"""Learners that predict."""

from collections.abc import Sequence
from copy import copy
from typing import Any, ClassVar

import numpy as np

from tdlab import _witness
from tdlab.experience import Batch, Errors, Features, Step
from tdlab.lanes import AnyLearner, Array, Indices, Mask, Problem


class Learner(AnyLearner):
    """A prediction method. Write `update` with NumPy for all lanes at once, or `learn` for a whole batch.

    `self.w` has the shape (features, lanes), and a state's value is w · x + `self.offset`. tdlab adds the
    parameters `initial`, and `alpha` with its schedule.
    """

    off_policy: ClassVar[bool] = False
    """Whether it uses `step.rho`, and so can learn from another policy's experience."""
    needs_probabilities: ClassVar[bool] = False
    """Whether it uses `step.behaviour_probability`."""

    features: Features
    offset: Any = 0.0

    _kind = "learner"
    _needed_methods = ("update", "learn")

    def update(self, step: Step) -> None:
        """Learns from one step."""
        raise NotImplementedError

    def learn(self, batch: Batch) -> None:
        """Learns from the next steps. One that replaces this must clear its own traces."""
        for step in batch:
            self.update(step)
            if step.is_last:
                for trace in self._traces:
                    setattr(self, trace, np.zeros_like(getattr(self, trace)))

    def solve(self) -> None:
        """Brings `self.w` up to date before it is read, for a method that solves on demand."""

    def value(self, state: int, weights: Array | None = None) -> Array:
        """w · x in each lane, by `self.w` or by other weights of its shape."""
        if weights is None:
            weights = self.w
        if self.problem.is_tabular:
            return weights[self.features.indices[state]].copy()
        indices, values = self.features.active(state)
        return values @ weights[indices]

    def add(self, weights: Array, amount: Array | float, state: int) -> None:
        """`weights += amount * x`, touching only the features that the state has."""
        if self.problem.is_tabular:
            weights[self.features.indices[state]] += amount
        else:
            indices, values = self.features.active(state)
            weights[indices] += values[:, None] * amount

    @classmethod
    def _abilities(cls) -> dict[str, bool]:
        return {
            "average_reward": cls.average_reward,
            "off_policy": cls.off_policy,
            "needs_probabilities": cls.needs_probabilities,
            "reports_errors": True,
            "can_take_over": not cls._overrides("solve"),
            # A batch is for compiled code, which may let go of the interpreter's lock.
            "shares_threads": not cls._overrides("update"),
        }

    @classmethod
    def _create(cls, *arguments: Any) -> object:
        return WatchedBank(cls, *arguments)


class Bank:
    """A learner's lanes, as the host calls them. Each run gets a new learner, so that none can outlast one."""

    def __init__(
        self, kind: type[Learner], values: Sequence[Any], problem: dict[str, Any], lanes: int, wants_errors: bool
    ) -> None:
        self.kind = kind
        self.values = values
        self.problem = Problem(**problem)
        self.lanes = lanes
        self.shape = (self.problem.features, lanes)
        self.errors = Errors(lanes, wants_errors)
        self.learner = self.new_learner()
        self.learner.check()

    def new_learner(self) -> Learner:
        learner = self.kind._with_values([copy(value) for value in self.values])
        learner.problem = self.problem
        learner.lanes = self.lanes
        return learner

    def reset(self, offsets: Indices, indices: Indices, values: Array, weights: Array) -> None:
        self.errors = Errors(self.lanes, self.errors.are_wanted)
        self.learner = self.new_learner()
        self.learner.features = Features(offsets, indices, values, self.problem.features)
        self.learner._start_run(weights.reshape(self.shape))

    def learn(
        self,
        state: Indices,
        action: Indices,
        reward: Array,
        next_state: Indices,
        rho: Array,
        is_terminal: Mask,
        is_last: Mask,
        behaviour: Array,
        step_sizes: Array,
    ) -> None:
        gamma = self.problem.gamma
        batch = Batch(
            state=state,
            action=action,
            reward=reward,
            next_state=next_state,
            rho=rho,
            discount=np.where(is_terminal, 0.0, gamma),
            is_last=is_last,
            behaviour_probability=behaviour if len(behaviour) else np.full(len(state), np.nan),
            alpha=step_sizes.reshape(-1, self.lanes),
            gamma=gamma,
            _features=self.learner.features,
            _errors=self.errors,
        )
        # Some lanes of a sweep diverge, and the host counts those.
        with np.errstate(all="ignore"):
            self.learner.learn(batch)

    def weights(self) -> tuple[Array, Array]:
        with np.errstate(all="ignore"):
            self.learner.solve()
        return np.ascontiguousarray(self.learner._read("w", self.shape)), self.row("offset")

    def row(self, attribute: str) -> Array:
        with np.errstate(all="ignore"):
            return np.ascontiguousarray(self.learner._read(attribute, (self.lanes,)))

    def take_squared_errors(self) -> Array:
        squares = self.errors.squares
        self.errors.squares = np.zeros(self.lanes)
        return squares

    def take_error_count(self) -> Array:
        count = self.errors.count
        self.errors.count = 0
        return np.full(self.lanes, float(count))

    def steer(self, values: Sequence[Any], sources: list[int]) -> None:
        self.values = values
        learner = self.learner
        learner._take_values([copy(value) for value in values])
        if sources:
            learner.w[:] = learner.w[:, sources]
            learner.offset = self.row("offset")[sources]
            learner.reward_rate = self.row("reward_rate")[sources]


class WatchedBank(Bank):
    """For its first steps, its middle lane is also run alone: see `_witness`."""

    witness: Bank | None = None
    steps_to_watch = _witness.STEPS

    @property
    def lane(self) -> int:
        return self.lanes // 2

    def values_of_lane(self) -> list[object]:
        return [_witness.of_lane(value, self.lane) for value in self.values]

    def reset(self, offsets: Indices, indices: Indices, values: Array, weights: Array) -> None:
        self.witness = None
        if self.lanes > 1 and self.steps_to_watch > 0:
            self.witness = Bank(self.kind, self.values_of_lane(), vars(self.problem), 1, False)
            self.witness.reset(offsets, indices, values, weights[self.lane :: self.lanes].copy())
        super().reset(offsets, indices, values, weights)

    def learn(self, *arrays: Any) -> None:
        if self.witness is None or self.steps_to_watch <= 0:
            return super().learn(*arrays)
        *transitions, step_sizes = arrays
        self.witness.learn(*map(np.copy, [*transitions, step_sizes[self.lane :: self.lanes]]))
        super().learn(*arrays)
        together, _ = self.weights()
        alone, _ = self.witness.weights()
        _witness.compare(together[:, self.lane], alone[:, 0])
        self.steps_to_watch -= len(transitions[0])

    def steer(self, values: Sequence[Any], sources: list[int]) -> None:
        super().steer(values, sources)
        if sources:
            self.witness = None
        elif self.witness is not None:
            self.witness.steer(self.values_of_lane(), [])
