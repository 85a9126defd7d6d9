"""A slippery corridor, to turn into a problem of your own. tdlab samples from its model, and solves its values."""

import tdlab


class MyPlugin(tdlab.Environment):
    """A corridor whose far end pays 1."""

    name = "my-plugin"
    length = tdlab.Integer(10, "States before the exit.", at_least=1)
    slip = tdlab.Real(0.1, "The chance that a move fails.", at_least=0, at_most=0.9)
    actions = 2
    gamma = 0.95

    def build(self) -> None:
        self.states = self.length

    def outcomes(self, state: int, action: int) -> list[tuple[float, int, float, bool]]:
        """Each is (probability, next state, reward, terminated)."""
        reached = state + 1 if action == 1 else max(state - 1, 0)
        has_left = reached == self.length
        return [(1 - self.slip, reached, float(has_left), has_left), (self.slip, state, 0.0, False)]
