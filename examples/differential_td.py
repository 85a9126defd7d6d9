import tdlab


class NumpyDifferentialTD(tdlab.Learner):
    """Differential TD(λ), as in Naik and Sutton (2022)."""

    average_reward = True
    eta = tdlab.Real(0.1, "The reward rate's step size, over alpha.", at_least=0)
    lambda_ = tdlab.Real(0, "Trace decay.", at_least=0, at_most=1, adjustable=True)
    z = tdlab.Trace()

    def update(self, step: tdlab.Step) -> None:
        delta = step.reward - self.reward_rate + self.value(step.next_state) - self.value(step.state)
        self.z = self.lambda_ * self.z + step.x  # equation 4
        self.w += step.alpha * delta * self.z  # equation 5
        self.reward_rate += self.eta * step.alpha * delta  # equation 6
