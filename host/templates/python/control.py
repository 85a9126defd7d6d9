"""Sarsa(λ), to turn into a method of your own. Each array has a lane for each run, as its last axis."""

import numpy as np

import tdlab


class MyPlugin(tdlab.ControlLearner):
    """Sarsa(λ) with accumulating traces."""

    name = "my-plugin"
    lambda_ = tdlab.Real(0.5, "Trace decay.", at_least=0, at_most=1, adjustable=True)
    epsilon = tdlab.Real(0.1, "The chance of a random action.", at_least=0, at_most=1, adjustable=True)
    z = tdlab.Trace()

    def update(self, step: tdlab.ControlStep) -> np.ndarray:
        next_action = step.epsilon_greedy(self.values(step.next_state), self.epsilon)
        target = step.reward + step.discount * self.value(step.next_state, next_action)
        delta = target - self.value(step.state, step.action)
        self.z *= step.gamma * self.lambda_
        self.add(self.z, 1.0, step.state, step.action)
        self.w += step.alpha * delta * self.z
        return next_action
