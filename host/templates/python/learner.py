"""TD(λ), to turn into a method of your own. Each array has a lane for each configuration, as its last axis."""

import tdlab


class MyPlugin(tdlab.Learner):
    """TD(λ) on scaled rewards."""

    name = "my-plugin"
    off_policy = True
    lambda_ = tdlab.Real(0.5, "Trace decay.", at_least=0, at_most=1, adjustable=True)
    reward_scale = tdlab.Real(1, "Every reward is multiplied by this.", at_least=0)
    z = tdlab.Trace()

    def update(self, step: tdlab.Step) -> None:
        target = self.reward_scale * step.reward + step.discount * self.value(step.next_state)
        delta = step.record(target - self.value(step.state))
        self.z = step.rho * (step.gamma * self.lambda_ * self.z + step.x)
        self.w += step.alpha * delta * self.z
