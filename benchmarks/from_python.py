#!/usr/bin/env python3
"""Times tdlab from Python: bundled learners, a learner in NumPy, and Gymnasium's environments.

    pip install '.[gymnasium]' && cargo build --release && python benchmarks/from_python.py

Each figure is the best of a few tries, taken in turn with what it is compared to.
"""

import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium

import tdlab

ROOT = Path(__file__).parent.parent
BINARY = ROOT / "target/release/tdlab"
TRIES = 3
# What Naik's own Python does of the same study.
AUTHORS_STEPS_A_SECOND = 42_000
GYMNASIUM_RUNS = 10
GYMNASIUM_STEPS = 20_000


def seconds(*works: Callable[[str], object]) -> list[float]:
    """Each is given a new folder for its results."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(TRIES):
        for work, own in zip(works, times, strict=True):
            with tempfile.TemporaryDirectory() as folder:
                began = time.perf_counter()
                work(folder)
                own.append(time.perf_counter() - began)
    return [min(own) for own in times]


def by_command(scenario: Path, out: str) -> None:
    subprocess.run([BINARY, "run", scenario, "--out", out], check=True, capture_output=True)


def by_python(scenario: Any, out: str, **arguments: Any) -> None:
    tdlab.run(scenario, out=out, progress=False, **arguments)


def bare_loop(name: str, out: str) -> None:
    """The least that any program would do: no learner, and actions that are ready."""
    game = gymnasium.make(name)
    actions = [int(game.action_space.sample()) for _ in range(1000)] * (GYMNASIUM_RUNS * GYMNASIUM_STEPS // 1000)
    game.reset(seed=0)
    for action in actions:
        _, _, terminated, truncated, _ = game.step(action)
        if terminated or truncated:
            game.reset()


def time_bundled_learners() -> None:
    for name in ["collision", "figure-7-2", "figure-10-4", "differential-td-lambda"]:
        scenario = ROOT / f"scenarios/{name}.yaml"
        command, python = seconds(partial(by_command, scenario), partial(by_python, scenario))
        print(f"{name}: {python:.3f} s from Python, {python / command:.2f} of the command's time")


def time_numpy_learner() -> None:
    runs, settings, steps = 10, 880, 10_000
    changes = {"runs": runs, "learner.use": "numpy-differential-td"}
    scenario = ROOT / "scenarios/differential-td-lambda.yaml"
    (taken,) = seconds(partial(by_python, scenario, set=changes, plugins=ROOT / "examples/differential_td.py"))
    rate = runs * settings * steps / taken
    print(f"NumPy learner: {rate / 1e6:.1f} million steps a second, {rate / AUTHORS_STEPS_A_SECOND:.0f}x the author's")


def time_gymnasium() -> None:
    for name, learner, metric in [
        ("MountainCar-v0", "sarsa-lambda", "return"),
        ("CartPole-v1", "sarsa-lambda", "return"),
        ("Blackjack-v1", "q-learning", "return"),
        ("MountainCar-v0", "td-lambda", "td-error"),
    ]:
        scenario = {
            "runs": GYMNASIUM_RUNS,
            "steps": GYMNASIUM_STEPS,
            "gamma": 0.99,
            "environment": {"use": "gymnasium", "id": name},
            "learner": {"use": learner, "alpha": 0.01},
            "measure": {"metrics": [metric]},
        }
        bare, ours = seconds(partial(bare_loop, name), partial(by_python, scenario))
        print(f"{learner} on {name}: {ours:.2f} s, {ours / bare:.2f} of a bare loop's time")


if __name__ == "__main__":
    time_bundled_learners()
    time_numpy_learner()
    time_gymnasium()
