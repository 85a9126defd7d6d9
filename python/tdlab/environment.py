"""Environments: a model to declare, or a simulator to step."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from typing import TYPE_CHECKING, Any

from tdlab.errors import Error
from tdlab.plugin import Plugin

if TYPE_CHECKING:
    from numpy.random import Generator

# The probability, the next state, the reward, and whether the episode terminates.
Outcome = tuple[float, Any, float, bool]


class Environment(Plugin):
    """A problem. Write `outcomes`, from which tdlab samples and solves exact values; or `reset` and `step`.

    States and actions are numbered from 0. Set the attributes below in the class, or in `build`.
    """

    actions: int
    states: int = 0
    """The number of states, unless it has `ranges`."""
    ranges: Sequence[tuple[float, float]] = ()
    """If a simulator is observed as real numbers, the least and the greatest of each."""
    first_states: Mapping[int, float] = {0: 1.0}
    """A model's chance of starting in each state."""
    gamma: float | None = None
    """Without one it is 1, or average reward if episodes never terminate."""
    time_limit: int | None = None
    """The steps after which an episode is truncated, unless the scenario says."""
    is_continuing: bool = False
    """Whether a simulator's episodes never terminate."""
    state_names: Sequence[str] = ()
    action_names: Sequence[str] = ()

    random: Generator
    """The only randomness that `reset` and `step` may use."""

    _kind = "environment"
    _needed_methods = ("outcomes", "step")

    def build(self) -> None:
        """Is called once, after the parameters are set. It may raise a `tdlab.Refusal`."""

    def outcomes(self, state: int, action: int) -> Iterable[Outcome]:
        """Each (probability, next state, reward, terminated). There are none if the action is not offered."""
        raise NotImplementedError

    def reset(self) -> Any:
        """Starts an episode, and returns its first state or observation. Each run has a copy of the environment."""
        raise NotImplementedError(f"{type(self).__name__} needs a method `reset`")

    def step(self, action: int) -> tuple[Any, ...]:
        """Returns the next state or observation, the reward, `terminated` and, if it likes, `truncated`."""
        raise NotImplementedError

    def policy(self) -> Sequence[float]:
        """With `ranges`: each action's chance now, under the policy that prediction follows by default."""
        raise NotImplementedError

    def close(self) -> None:
        """Ends a run of a simulator."""

    def _has(self, method: str) -> bool:
        return self._overrides(method)

    def _fingerprint(self) -> str:
        """What it depends on beyond its class and its parameters."""
        return ""

    @classmethod
    def _create(cls, *arguments: Any) -> object:
        return Layout(cls._with_values(*arguments))


class Layout:
    """An environment, as the host reads it."""

    def __init__(self, environment: Environment) -> None:
        environment.build()
        self.environment = environment
        self.outcomes = self.listed_outcomes if environment._has("outcomes") else None
        self.start_run = self.new_copy if environment._has("step") else None
        self.has_policy = environment._has("policy")
        self.actions = getattr(environment, "actions", 0)
        self.states = environment.states
        self.ranges = [(low, high) for low, high in environment.ranges]
        self.first_states = list(environment.first_states.items())
        self.gamma = environment.gamma
        self.time_limit = environment.time_limit or 0
        self.is_continuing = bool(environment.is_continuing)
        self.state_names = [str(name) for name in environment.state_names]
        self.action_names = [str(name) for name in environment.action_names]
        self.fingerprint = environment._fingerprint()
        self.check()

    def check(self) -> None:
        if self.actions < 1:
            raise Error("it must set `actions` to their number")
        is_discrete = self.states > 0 and not self.ranges
        is_continuous = self.states <= 0 and self.ranges and not self.outcomes
        if not (is_discrete or is_continuous):
            raise Error(
                "it must set either `states` to their number or, with no `outcomes`, the `ranges` of observations"
            )
        if self.outcomes and not all(0 <= state < self.states for state, _ in self.first_states):
            raise Error(f"`first_states` must be from 0 to {self.states - 1}")

    def listed_outcomes(self, state: int, action: int) -> list[Outcome]:
        listed = []
        for outcome in self.environment.outcomes(state, action) or ():
            if not isinstance(outcome, Sequence) or len(outcome) != 4 or isinstance(outcome[3], float):
                raise Error(
                    f"`outcomes` must give a list of (probability, next state, reward, terminated), not {outcome}"
                )
            probability, next_state, reward, terminated = outcome
            if not terminated and not 0 <= next_state < self.states:
                raise Error(f"action {action} leads from state {state} to {next_state}, and there are {self.states}")
            listed.append((probability, 0 if terminated else next_state, reward, bool(terminated)))
        return listed

    def new_copy(self, seed: int) -> Environment:
        from numpy.random import default_rng

        copy = deepcopy(self.environment)
        copy.random = default_rng(seed)
        return copy
