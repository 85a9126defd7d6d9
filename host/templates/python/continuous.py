"""A ball to stop in the middle of a track, to turn into a problem of your own. tdlab makes the features."""

import tdlab


class MyPlugin(tdlab.Environment):
    """A ball to stop in the middle of a track; each step costs 1."""

    name = "my-plugin"
    push = tdlab.Real(0.01, "The change of velocity from one push.", at_least=0.001, at_most=0.1)
    actions = 3
    ranges = ((-1.0, 1.0), (-0.1, 0.1))
    time_limit = 1000

    def reset(self) -> tuple[float, float]:
        self.position = self.random.uniform(-1, 1)
        self.velocity = 0.0
        return self.position, self.velocity

    def step(self, action: int) -> tuple[tuple[float, float], float, bool]:
        self.velocity = min(max(self.velocity + self.push * (action - 1), -0.1), 0.1)
        self.position = min(max(self.position + self.velocity, -1.0), 1.0)
        has_stopped = abs(self.position) < 0.1 and abs(self.velocity) < 0.02
        return (self.position, self.velocity), -1.0, has_stopped
