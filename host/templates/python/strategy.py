"""Tries every candidate on each stream in turn, to turn into a strategy of your own."""

import numpy as np

import tdlab


class MyPlugin(tdlab.Strategy):
    """Every candidate on the same streams."""

    name = "my-plugin"

    def start(self) -> None:
        if self.is_online:
            raise tdlab.Refusal("it needs `mode: trials`")
        self.totals = np.zeros(len(self.candidates))
        self.stream = 0

    def ask(self) -> list[tdlab.Request]:
        count = len(self.candidates)
        if self.stream == self.budget // count:
            return []
        return [tdlab.Request(candidate, self.stream) for candidate in range(count)]

    def tell(self, observations: list[tdlab.Observation]) -> None:
        self.stream += 1
        for observation in observations:
            self.totals[observation.candidate] += observation.loss

    def recommend(self) -> int:
        return int(self.totals.argmin())
