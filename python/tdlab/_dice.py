"""Random numbers for lanes, each of which depends on its own seed alone."""

import numpy as np

from tdlab.errors import Error
from tdlab.lanes import Array, Indices, Mask

# The numbers that each lane draws ahead, so that a step need not call every generator.
ROWS = 1024


class Dice:
    def __init__(self, lanes: int) -> None:
        self.generators: dict[int, np.random.Generator] = {}
        self.rows = np.zeros((ROWS, lanes))
        self.next_row = 0
        # A lane's chances are all 0, or are not numbers, only if it has diverged.
        self.had_no_choice = np.zeros(lanes, dtype=np.bool_)

    def start(self, lane: int, seed: int) -> None:
        self.generators[lane] = np.random.default_rng(seed)
        self.rows[self.next_row :, lane] = self.generators[lane].random(ROWS - self.next_row)
        self.had_no_choice[lane] = False

    def draw(self) -> Array:
        if self.next_row == ROWS:
            self.next_row = 0
            for lane, generator in self.generators.items():
                self.rows[:, lane] = generator.random(ROWS)
        self.next_row += 1
        return self.rows[self.next_row - 1].copy()

    def sample(self, chances: Array | Mask) -> Indices:
        if chances.dtype != np.bool_ and (chances < 0).any():
            raise Error("`step.sample` was given a chance below 0")
        totals = chances.cumsum(axis=0)
        self.had_no_choice |= ~(totals[-1] > 0)
        return (totals > self.draw() * totals[-1]).argmax(axis=0)
