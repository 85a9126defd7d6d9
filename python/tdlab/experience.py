"""What a learner that predicts learns from: steps, one at a time or in batches, and their features."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import repeat

import numpy as np

from tdlab.lanes import Array, Indices, Mask

# States' features are kept written out until they come to so many numbers.
MOST_KEPT_NUMBERS = 1 << 20


class Features:
    """Each state's features. State s has the `indices` and `values` from `offsets[s]` up to `offsets[s + 1]`."""

    def __init__(self, offsets: Indices, indices: Indices, values: Array, count: int) -> None:
        self.offsets = offsets
        self.indices = indices
        self.values = values
        self.count = count
        self._columns: dict[int, Array] = {}

    def active(self, state: int) -> tuple[Indices, Array]:
        """The features that a state has, and their values."""
        entries = slice(self.offsets[state], self.offsets[state + 1])
        return self.indices[entries], self.values[entries]

    def column(self, state: int) -> Array:
        """All of a state's features, with the shape (features, 1). It cannot be written to."""
        column = self._columns.get(state)
        if column is None:
            if len(self._columns) * self.count > MOST_KEPT_NUMBERS:
                self._columns.clear()
            indices, values = self.active(state)
            column = self._columns[state] = np.zeros((self.count, 1))
            column[indices, 0] = values
            column.flags.writeable = False
        return column

    def rows(self, states: Indices) -> Array:
        """All the features of several states, with the shape (states, features)."""
        lengths = self.offsets[states + 1] - self.offsets[states]
        skipped = self.offsets[states] - (lengths.cumsum() - lengths)
        entries = np.arange(lengths.sum()) + skipped.repeat(lengths)
        rows = np.zeros((len(states), self.count))
        rows[np.arange(len(states)).repeat(lengths), self.indices[entries]] = self.values[entries]
        return rows


class Errors:
    """A learner's own errors since the host last asked, for the metric `td-error`."""

    def __init__(self, lanes: int, are_wanted: bool) -> None:
        self.are_wanted = are_wanted
        self.squares = np.zeros(lanes)
        self.count = 0

    def add(self, rows: Array) -> None:
        self.squares += np.square(rows).sum(axis=0)
        self.count += len(rows)


@dataclass(slots=True)
class Step:
    """One transition. All lanes learn from the same one, so only `alpha` is an array."""

    state: int
    action: int
    reward: float
    next_state: int
    rho: float
    """The importance ratio; 1 on-policy."""
    discount: float
    """The discount on the next state's value: `gamma`, or 0 if the episode terminated."""
    is_last: bool
    """Whether the episode ends here, terminated or truncated."""
    behaviour_probability: float
    """That of the action. NaN unless the learner has `needs_probabilities`."""
    alpha: Array
    """The step size now, from `alpha` and its schedule."""
    gamma: float
    """The problem's discount, by which traces fade."""
    _features: Features = field(repr=False)
    _errors: Errors = field(repr=False)

    @property
    def x(self) -> Array:
        """The features of the state left, as a column that can be added to a trace."""
        return self._features.column(self.state)

    @property
    def next_x(self) -> Array:
        return self._features.column(self.next_state)

    def record(self, error: Array) -> Array:
        """Counts an error of the learner's own towards the metric `td-error`, and returns it."""
        if self._errors.are_wanted:
            self._errors.add(np.atleast_2d(error))
        return error


@dataclass
class Batch:
    """The next transitions. Each field is that of `Step`, with a row for each. Iterating gives the steps."""

    state: Indices
    action: Indices
    reward: Array
    next_state: Indices
    rho: Array
    discount: Array
    is_last: Mask
    behaviour_probability: Array
    alpha: Array
    gamma: float
    _features: Features = field(repr=False)
    _errors: Errors = field(repr=False)

    @property
    def x(self) -> Array:
        """With the shape (steps, features)."""
        return self._features.rows(self.state)

    @property
    def next_x(self) -> Array:
        return self._features.rows(self.next_state)

    def record(self, errors: Array) -> None:
        """Takes a row of lanes for each error."""
        if self._errors.are_wanted:
            self._errors.add(errors)

    def __len__(self) -> int:
        return len(self.state)

    def __iter__(self) -> Iterator[Step]:
        moves = (self.state, self.action, self.reward, self.next_state)
        notes = (self.rho, self.discount, self.is_last, self.behaviour_probability)
        # Python's own numbers are faster one at a time than NumPy's.
        columns = [column.tolist() for column in (*moves, *notes)]
        return map(Step, *columns, self.alpha, repeat(self.gamma), repeat(self._features), repeat(self._errors))
