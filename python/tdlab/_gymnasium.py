"""`use: gymnasium`. Gymnasium and NumPy are imported only when a scenario asks for it."""

import math
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any, NamedTuple

from tdlab.environment import Environment, Outcome
from tdlab.errors import Refusal
from tdlab.parameters import Numbers, Options, Text

# Raise it when results change.
REVISION = 1
# The random steps over which a table is checked, or unbounded observations are watched.
PROBING_STEPS = 5000
# Some environments write the greatest float in place of infinity.
UNBOUNDED = 1e30
SEEDS = 2**63
HARMLESS_WRAPPERS = ("OrderEnforcing", "PassiveEnvChecker")


class Gymnasium(Environment):
    """A Gymnasium environment with discrete actions."""

    citation = "Towers and others, Gymnasium: a standard interface for reinforcement learning environments (2024)"

    id = Text(help="Its name in Gymnasium's registry, such as CartPole-v1.")
    options = Options(None, "Arguments of `gymnasium.make`, such as {is_slippery: false}.")
    low = Numbers(None, "The least of each number in a box, for features to go by. Default: the box's own.")
    high = Numbers(
        None, "The greatest, likewise. Where the box has no bound, it is the furthest that random play goes."
    )

    table: Any = None
    game: Any = None

    def build(self) -> None:
        spec = self.find_spec()
        self.time_limit = (self.options or {}).get("max_episode_steps", spec.max_episode_steps)
        with closing(self.make()) as game:
            refuse_sweeps(spec, self.options or {})
            self.read_actions(game.action_space)
            self.read_observations(game)
            if self.states and has_faithful_table(game, self.time_limit):
                self.table = game.unwrapped.P
                chances = enumerate(game.unwrapped.initial_state_distrib)
                self.first_states = {state: chance for state, chance in chances if chance > 0}
            self.code = code_of(game)

    def find_spec(self) -> Any:
        if ":" in self.id:
            raise Refusal(
                f"the id `{self.id}` names a module to import, and a scenario runs nobody's code; "
                "import that module yourself, or in a file given to --plugins, and leave it out of the id"
            )
        try:
            import gymnasium
        except ImportError:
            raise Refusal("Gymnasium is not installed; run: pip install gymnasium") from None
        try:
            return gymnasium.spec(self.id)
        except gymnasium.error.Error as error:
            raise Refusal(str(error)) from None

    def make(self) -> Any:
        import gymnasium

        # tdlab keeps the time limit itself, so that a scenario can lengthen it too.
        options: dict[str, Any] = {"disable_env_checker": True, **(self.options or {}), "max_episode_steps": -1}
        try:
            return gymnasium.make(self.id, **options)
        except (gymnasium.error.Error, TypeError, KeyError) as error:
            raise Refusal(f"{self.id} cannot be made: {error}") from None

    def read_actions(self, space: Any) -> None:
        from gymnasium import spaces

        if not isinstance(space, spaces.Discrete):
            raise Refusal(f"{self.id} has the actions {space}, and tdlab needs discrete ones")
        self.actions = int(space.n)
        self.first_action = int(space.start)
        if self.first_action != 0:
            self.action_names = [str(self.first_action + action) for action in range(self.actions)]

    def read_observations(self, game: Any) -> None:
        from gymnasium import spaces

        space = game.observation_space
        if isinstance(space, spaces.Box):
            self.ranges = self.ranges_of(game)
            return
        self.digits = digits_of(space)
        if not self.digits:
            raise Refusal(f"{self.id} has the observations {space}, and tdlab needs discrete ones or a box")
        if self.low or self.high:
            raise Refusal(f"`low` and `high` are for a box, and {self.id} has discrete observations")
        self.states = math.prod(len(digit) for digit in self.digits)
        self.is_plain = isinstance(space, spaces.Discrete)

    def ranges_of(self, game: Any) -> list[tuple[float, float]]:
        import numpy as np

        box = game.observation_space
        size = box.low.size
        if any(given is not None and len(given) != size for given in (self.low, self.high)):
            raise Refusal(f"`low` and `high` need a number for each of the {size} that {self.id} observes")
        low = np.array(self.low or box.low.ravel(), dtype=float)
        high = np.array(self.high or box.high.ravel(), dtype=float)
        if max(abs(low).max(), abs(high).max()) > UNBOUNDED:
            seen = np.array([np.ravel(step.reached) for step in random_steps(game, self.time_limit)])
            low = np.where(abs(low) > UNBOUNDED, seen.min(axis=0), low)
            high = np.where(abs(high) > UNBOUNDED, seen.max(axis=0), high)
        if (low > high).any():
            raise Refusal(f"`low` must be below `high`, and they are {low.tolist()} and {high.tolist()}")
        # Any range suits a number that never changes.
        high = np.where(high > low, high, low + 1)
        return list(zip(low.tolist(), high.tolist(), strict=True))

    def outcomes(self, state: int, action: int) -> Iterable[Outcome]:
        return self.table[state][action]

    def reset(self) -> Any:
        if self.game is None:
            # A new one for each run, so that nothing of the last can be left in it.
            self.game = self.make()
            observation = self.game.reset(seed=int(self.random.integers(SEEDS)))[0]
        else:
            observation = self.game.reset()[0]
        return self.observe(observation)

    def step(self, action: int) -> tuple[Any, ...]:
        observation, reward, terminated, truncated, _ = self.game.step(self.first_action + action)
        return self.observe(observation), reward, terminated, truncated

    def observe(self, observation: Any) -> Any:
        if self.ranges:
            return observation.ravel().tolist()
        values = [observation] if self.is_plain else observation
        state = 0
        for digit, value in zip(self.digits, values, strict=True):
            state = state * len(digit) + digit.index(int(value))
        return state

    def close(self) -> None:
        if self.game is not None:
            self.game.close()

    def _has(self, method: str) -> bool:
        # tdlab samples a table far faster than Gymnasium steps.
        return method == ("step" if self.table is None else "outcomes")

    def _fingerprint(self) -> str:
        return self.code


def digits_of(space: Any) -> list[range]:
    """The values of each part of a discrete observation. Empty if it is not discrete."""
    from gymnasium import spaces

    if isinstance(space, spaces.MultiDiscrete) and space.nvec.ndim == 1:
        return [range(start, start + count) for start, count in zip(space.start, space.nvec, strict=True)]
    if isinstance(space, spaces.MultiBinary) and len(space.shape) == 1:
        return [range(2)] * space.shape[0]
    parts: Any = space.spaces if isinstance(space, spaces.Tuple) else [space]
    if all(isinstance(part, spaces.Discrete) for part in parts):
        return [range(part.start, part.start + part.n) for part in parts]
    return []


class RandomStep(NamedTuple):
    observation: Any
    action: Any
    reached: Any
    reward: float
    terminated: bool
    truncated: bool


def random_steps(game: Any, time_limit: int | None) -> Iterator[RandomStep]:
    """The same at every call."""
    game.action_space.seed(0)
    observation, _ = game.reset(seed=0)
    episode_steps = 0
    for _ in range(PROBING_STEPS):
        action = game.action_space.sample()
        reached, reward, terminated, truncated, _ = game.step(action)
        yield RandomStep(observation, action, reached, reward, terminated, truncated)
        episode_steps += 1
        observation = reached
        if terminated or truncated or episode_steps == time_limit:
            observation, _ = game.reset()
            episode_steps = 0


def has_faithful_table(game: Any, time_limit: int | None) -> bool:
    """Whether it has a table as the toy-text environments do, and random play keeps to that."""
    import gymnasium
    from gymnasium import spaces

    core = game.unwrapped
    counts_from_zero = all(
        isinstance(space, spaces.Discrete) and space.start == 0 for space in (game.observation_space, game.action_space)
    )
    if not (counts_from_zero and hasattr(core, "P") and hasattr(core, "initial_state_distrib")):
        return False
    # These may change what random play seldom meets: a wrapper, a subclass's own step, and Taxi's fickle passenger.
    is_wrapped = any(type(layer).__name__ not in HARMLESS_WRAPPERS for layer in layers_of(game)[1:])
    bases = [base for base in type(core).__mro__ if base is not gymnasium.Env]
    is_overridden = any(sum(method in vars(base) for base in bases) > 1 for method in ("step", "reset"))
    if is_wrapped or is_overridden or getattr(core, "fickle_passenger", False):
        return False
    for state, action, reached, reward, terminated, truncated in random_steps(game, time_limit):
        allowed = [tuple(outcome) for chance, *outcome in core.P[state][action] if chance > 0]
        if truncated or (reached, reward, terminated) not in allowed:
            return False
    return True


def refuse_sweeps(spec: Any, options: dict[str, Any]) -> None:
    """Elsewhere a list is a sweep. Here the option would get the list itself, and a flag would read it as true."""
    import inspect

    parameters = inspect.signature(maker_of(spec)).parameters
    usual = {name: parameter.default for name, parameter in parameters.items()} | spec.kwargs
    for name, value in options.items():
        if isinstance(value, list) and isinstance(usual.get(name), bool | int | float | str):
            raise Refusal(f"the option `{name}` takes one value; to sweep it, list an environment for each")


def layers_of(game: Any) -> list[Any]:
    """The environment itself, and then each wrapper round it."""
    return [game] if game is game.unwrapped else [*layers_of(game.env), game]


def code_of(game: Any) -> str:
    """A hash of Gymnasium's version, the arguments, any table and, if it is not Gymnasium's own, its code."""
    import gymnasium

    from tdlab._fingerprint import fingerprint

    spec = game.spec
    # One that is not Gymnasium's own may make any other.
    is_own = str(spec.entry_point).startswith("gymnasium.")
    others = [] if is_own else [(other.id, other.entry_point, other.kwargs) for other in gymnasium.registry.values()]
    wrapper_options = [wrapper.kwargs for wrapper in spec.additional_wrappers]
    # It may come from a file, or from chance.
    table = [getattr(game.unwrapped, name, None) for name in ("P", "initial_state_distrib")]
    return fingerprint(*map(type, layers_of(game)), maker_of(spec), spec.kwargs, wrapper_options, others, table)


def maker_of(spec: Any) -> Any:
    from gymnasium.envs.registration import load_env_creator

    return load_env_creator(spec.entry_point) if isinstance(spec.entry_point, str) else spec.entry_point
