"""Learners that act. Here a lane is one run, in its own state, and all lanes take a step together."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tdlab import _witness
from tdlab._dice import Dice
from tdlab._fingerprint import fingerprint
from tdlab.errors import Error
from tdlab.lanes import AnyLearner, Array, Indices, Mask, Problem

FlatStates = tuple[Indices, Array | None, Mask | None]


@dataclass(slots=True)
class States:
    """Each lane's state."""

    indices: Indices
    """Its active features, with the shape (entries, lanes). In a table, `indices[0]` is the state."""
    values: Array | None
    """Their values, likewise. None if all are 1."""
    offered: Mask | None
    """The actions that it offers, with the shape (actions, lanes). None if all do."""


@dataclass(slots=True)
class ControlStep:
    """What has just happened in each lane."""

    state: States
    action: Indices
    reward: Array
    next_state: States
    alpha: Array
    """The step size now. It is 0 where the lane has not stepped."""
    discount: Array
    """The discount on the next state's value: `gamma`, or 0 where the episode terminated."""
    gamma: float
    has_stepped: Mask
    """False where a lane is in the first state of an episode, and so has only an action to choose."""
    is_last: Mask
    """Where the episode ends here, terminated or truncated."""
    _dice: Dice = field(repr=False)

    def draw(self) -> Array:
        """A random number from 0 to 1 for each lane. Use no other randomness, and draw as often at every step."""
        return self._dice.draw()

    def sample(self, chances: Array | Mask) -> Indices:
        """An action for each lane, in proportion to `chances`, whose shape is (actions, lanes)."""
        return self._dice.sample(chances)

    def epsilon_greedy(self, values: Array, epsilon: Array | float) -> Indices:
        """With the chance ε any offered action, and otherwise any of the best."""
        explores = self.draw() < epsilon
        is_offered = values > -np.inf
        is_best = values == values.max(axis=0)
        return self.sample(is_offered & (explores | is_best))


class ControlLearner(AnyLearner):
    """A control method. Write `update` with NumPy, for all lanes at once.

    `self.w` has the shape (features, actions, lanes), and its greedy policy takes the action of greatest
    w · x. Any state of its own must be an array with the lanes last, as runs take and leave lanes apart.
    """

    _kind = "control"
    _needed_methods = ("update",)
    _lane_numbers: Indices

    def update(self, step: ControlStep) -> Indices:
        """Learns from each lane's step, and returns the action to take in `step.next_state`."""
        raise NotImplementedError

    def values(self, state: States, weights: Array | None = None) -> Array:
        """Each action's value, with the shape (actions, lanes). It is -inf where the action is not offered."""
        weights = self.w if weights is None else weights
        terms = weights[state.indices, :, self._lane_numbers]
        if state.values is not None:
            terms *= state.values[..., None]
        values = in_order(terms).T
        return values if state.offered is None else np.where(state.offered, values, -np.inf)

    def value(self, state: States, action: Indices, weights: Array | None = None) -> Array:
        """One action's value in each lane, by `self.w` or by other weights of its shape."""
        weights = self.w if weights is None else weights
        terms = weights[state.indices, action, self._lane_numbers]
        return in_order(terms if state.values is None else terms * state.values)

    def add(self, weights: Array, amount: Array | float, state: States, action: Indices) -> None:
        """`weights += amount * x`, for each lane's state and action."""
        places = (state.indices, action, self._lane_numbers)
        if state.values is None:
            weights[places] += amount
        else:
            # A feature may come twice, and `+=` would add only one of them.
            np.add.at(weights, places, amount * state.values)

    @classmethod
    def _abilities(cls) -> dict[str, bool]:
        return {"average_reward": cls.average_reward}

    @classmethod
    def _create(cls, *arguments: Any) -> object:
        return WatchedBank(cls, *arguments)


def in_order(terms: Array) -> Array:
    """Their sum. NumPy's own order depends on the number of lanes, and one rounding can change an action."""
    return sum(terms[1:], start=terms[0])


class Bank:
    """A learner's lanes, as the host calls them."""

    def __init__(self, kind: type[ControlLearner], values: Sequence[Any], problem: dict[str, Any], lanes: int) -> None:
        self.kind = kind
        self.problem = Problem(**problem)
        self.lanes = lanes
        self.shape = (self.problem.features, self.problem.actions, lanes)
        self.dice = Dice(lanes)
        self.has_started = False
        self.learner = self.new_learner(values, 1)
        self.learner.check()

    def new_learner(self, values: Sequence[Any], lanes: int) -> ControlLearner:
        widened = [value.repeat(lanes) if isinstance(value, np.ndarray) else value for value in values]
        learner = self.kind._with_values(widened)
        learner.problem = self.problem
        learner.lanes = lanes
        learner._lane_numbers = np.arange(lanes)
        return learner

    def started(self, values: Sequence[Any], weights: Array, lanes: int) -> ControlLearner:
        learner = self.new_learner(values, lanes)
        learner._start_run(np.tile(weights[:, None, None], (1, self.problem.actions, lanes)))
        return learner

    def start(self, lane: int, seed: int, values: Sequence[Any], weights: Array) -> None:
        self.dice.start(lane, seed)
        if self.lanes == 1 or not self.has_started:
            self.learner = self.started(values, weights, self.lanes)
            self.has_started = True
            return
        # The other lanes are in mid-run, so this one takes its part of a new learner.
        for name, fresh in vars(self.started(values, weights, 1)).items():
            if name not in ("problem", "lanes", "_lane_numbers"):
                self.restart(name, lane, fresh)

    def restart(self, name: str, lane: int, fresh: Any) -> None:
        present = getattr(self.learner, name)
        is_one_lane = np.isscalar(fresh) or (isinstance(fresh, np.ndarray) and fresh.shape[-1:] == (1,))
        if is_one_lane and isinstance(present, np.ndarray) and present.shape[-1:] == (self.lanes,):
            if present.ndim == 1:
                # Two attributes may have come to be one array.
                present = present.copy()
                setattr(self.learner, name, present)
            present[..., lane : lane + 1] = fresh
        elif fingerprint(present) != fingerprint(fresh):
            raise Error(f"`{name}` differs from run to run, so it must be an array with the lanes last")

    def act(
        self,
        state: FlatStates,
        action: Indices,
        reward: Array,
        next_state: FlatStates,
        step_sizes: Array,
        is_starting: Mask,
        has_stepped: Mask,
        is_terminal: Mask,
        is_last: Mask,
    ) -> tuple[Indices, Mask]:
        """Each lane's next action, and whether it has diverged."""
        learner = self.learner
        step = ControlStep(
            state=self.states(*state),
            action=action,
            reward=reward,
            next_state=self.states(*next_state),
            alpha=step_sizes,
            discount=np.where(is_terminal, 0.0, self.problem.gamma),
            gamma=self.problem.gamma,
            has_stepped=has_stepped,
            is_last=is_last,
            _dice=self.dice,
        )
        # Some runs of a sweep diverge, and the host counts those.
        with np.errstate(all="ignore"):
            chosen = np.asarray(learner.update(step))
        if chosen.shape != (self.lanes,) or chosen.dtype.kind not in "iu":
            raise Error("`update` must return an array with a whole number for each lane: its next action")
        if learner._traces:
            self.clear_traces(np.flatnonzero(is_starting | is_last))
        return chosen.astype(np.int64), self.dice.had_no_choice

    def clear_traces(self, lanes: Indices) -> None:
        if len(lanes) > 0:
            for trace in self.learner._traces:
                getattr(self.learner, trace)[..., lanes] = 0.0

    def states(self, indices: Indices, values: Array | None, offered: Mask | None) -> States:
        rows = (-1, self.lanes)
        return States(
            indices.reshape(rows),
            None if values is None else values.reshape(rows),
            None if offered is None else offered.reshape(rows),
        )

    def weights(self, lane: int) -> Array:
        return self.learner._read("w", self.shape)[..., lane].flatten()

    def number(self, attribute: str, lane: int) -> float:
        with np.errstate(all="ignore"):
            return float(self.learner._read(attribute, (self.lanes,))[lane])


class WatchedBank(Bank):
    """For its first steps, its second lane is also run alone: see `_witness`."""

    LANE = 1
    witness: Bank | None = None
    steps_to_watch = _witness.STEPS

    def start(self, lane: int, seed: int, values: Sequence[Any], weights: Array) -> None:
        super().start(lane, seed, values, weights)
        if lane == self.LANE and self.steps_to_watch > 0:
            self.witness = Bank(self.kind, values, vars(self.problem), 1)
            self.witness.start(0, seed, values, weights)

    def act(self, *arrays: Any) -> tuple[Indices, Mask]:
        if self.witness is None or self.steps_to_watch <= 0:
            return super().act(*arrays)
        self.witness.act(*map(self.part, arrays))
        answer = super().act(*arrays)
        _witness.compare(self.weights(self.LANE), self.witness.weights(0))
        self.steps_to_watch -= 1
        return answer

    def part(self, rows: Any) -> Any:
        """The watched lane's, of an array of rows or of each in a state."""
        if isinstance(rows, tuple):
            return tuple(map(self.part, rows))
        return None if rows is None else rows[self.LANE :: self.lanes].copy()
