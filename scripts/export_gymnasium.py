#!/usr/bin/env python3
"""Export a Gymnasium toy-text environment as a table for tdlab's `finite-mdp`.

    python scripts/export_gymnasium.py FrozenLake-v1 lake.csv
    python scripts/export_gymnasium.py CliffWalking-v1 cliff.csv --options '{"is_slippery": true}'

It prints the lines to put in a scenario. Needs `pip install gymnasium`.
"""

import argparse
import csv
import json
import sys
from typing import Any

import gymnasium

# The random steps over which an environment must keep to its table.
CHECKED_STEPS = 20_000


def first_stray_step(model: Any) -> str | None:
    """Describes a step that the table does not allow, if random actions find one."""
    model.action_space.seed(0)
    state, _ = model.reset(seed=0)
    for _ in range(CHECKED_STEPS):
        action = model.action_space.sample()
        next_state, reward, terminated, _, _ = model.step(action)
        allowed = [tuple(outcome) for chance, *outcome in model.P[state][action] if chance > 0]
        if (next_state, reward, terminated) not in allowed:
            return f"action {action} led from state {state} to {next_state}, paying {reward}"
        state = model.reset()[0] if terminated else next_state
    return None


def check_is_tabular(name: str, model: Any) -> None:
    if not hasattr(model, "P") or not hasattr(model, "initial_state_distrib"):
        sys.exit(f"{name} has no table of transitions and first states")
    if getattr(model, "fickle_passenger", False):
        sys.exit("with fickle_passenger, a step depends on more than the state, which a table cannot hold")
    if stray := first_stray_step(model):
        sys.exit(f"{name} does what its table does not say: {stray}")


def start_of(model: Any) -> list[int] | dict[int, float]:
    chances = {state: float(chance) for state, chance in enumerate(model.initial_state_distrib) if chance > 0}
    return list(chances) if len(set(chances.values())) == 1 else chances


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("environment")
    parser.add_argument("file")
    parser.add_argument("--options", type=json.loads, default={}, help="arguments of gymnasium.make, as JSON")
    arguments = parser.parse_args()

    environment = gymnasium.make(arguments.environment, **arguments.options)
    model: Any = environment.unwrapped
    check_is_tabular(arguments.environment, model)

    with open(arguments.file, "w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["state", "action", "probability", "next_state", "reward", "terminated"])
        for state, actions in model.P.items():
            for action, outcomes in actions.items():
                table.writerows([state, action, *outcome] for outcome in outcomes)
    print(f"environment: {{use: finite-mdp, file: {json.dumps(arguments.file)}, start: {start_of(model)}}}")
    if environment.spec and environment.spec.max_episode_steps:
        print(f"max_episode_steps: {environment.spec.max_episode_steps}")


if __name__ == "__main__":
    main()
