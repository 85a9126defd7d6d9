#!/usr/bin/env python3
"""Time tdlab as a whole process on one thread, for each learner, feature kind, metric, sink and mode.

    survey.py [--tdlab PATH] [WORD ...]

It prints the best of three times, in nanoseconds for one step of one configuration, and the peak
memory. With words, only the rows that have one.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

Scenario = dict[str, Any]

RUNS = 4
ALPHAS = [round(0.0001 * (i + 1), 4) for i in range(80)]
LEARNERS: dict[str, Scenario] = {
    "n-step-td": {"n": 8},
    "monte-carlo": {},
    "td-lambda": {"lambda": 0.8},
    "true-online-td-lambda": {"lambda": 0.8},
    "emphatic-td": {"lambda": 0.8},
    "tdc": {"lambda": 0.8},
    "gtd2": {"lambda": 0.8},
    "tdrc": {"lambda": 0.8},
    "lstd-lambda": {"lambda": 0.8},
    "differential-td-lambda": {"lambda": 0.8},
    "average-cost-td-lambda": {"lambda": 0.8},
    "differential-n-step-td": {"n": 8},
    "htd": {"lambda": 0.8, "beta": 0.005},
    "proximal-gtd2": {"lambda": 0.8, "beta": 0.005},
    "tree-backup-lambda": {"lambda": 0.8},
    "v-trace": {"lambda": 0.8},
    "abtd": {"xi": 1.6},
    "centered-td": {},
    "tidbd": {"lambda": 0.8},
    "differential-true-online-td-lambda": {"lambda": 0.8},
    "differential-tree-backup-lambda": {"lambda": 0.8},
    "differential-gq": {},
}


def study(name: str, lanes: int, steps: float, own: Scenario | None = None, **changes: Any) -> tuple[float, Scenario]:
    """The steps of all configurations together, and the scenario."""
    continuing = name.startswith(("differential", "average"))
    swept = "epsilon" if name == "lstd-lambda" else "alpha"
    learner = {"use": name, swept: ALPHAS[:lanes], **LEARNERS[name], **(own or {})}
    environment = "continuing-random-walk" if continuing else "random-walk"
    scenario = {"runs": RUNS, "steps": steps, "environment": environment, "learner": learner, **changes}
    if name == "centered-td":
        scenario["gamma"] = 0.99
    return RUNS * steps * lanes, scenario


def online(strategy: object, segment: int, objective: str) -> tuple[float, Scenario]:
    select = {"parameter": "n", "among": {"from": 1, "to": 32}, "mode": "online", "reference_runs": 0}
    select |= {"segment": segment, "objective": objective}
    steps, scenario = study("differential-n-step-td", 1, 3e5, select=select, strategy=strategy)
    return steps, scenario | {"learner": "differential-n-step-td"}


def trials(strategy: str) -> tuple[float, Scenario]:
    select = {"parameter": "n", "among": {"from": 1, "to": 32}, "budget": 5000, "reference_runs": 0}
    steps, scenario = study("n-step-td", 1, 1000, select=select, strategy=strategy, measure={"every": 100})
    return steps * 5000, scenario | {"learner": "n-step-td"}


CONTROL_LEARNERS: dict[str, Scenario] = {
    "q-learning": {},
    "expected-sarsa": {},
    "sarsa-lambda": {"lambda": 0.8},
    "true-online-sarsa-lambda": {"lambda": 0.8},
    "q-lambda": {"lambda": 0.8},
    "n-step-sarsa": {"n": 4},
    "n-step-tree-backup": {"n": 4},
    "actor-critic": {"lambda": 0.8, "actor_lambda": 0.8, "actor_alpha": 0.002},
    "n-step-actor-critic": {"n": 4, "actor_alpha": 0.002},
    "differential-q-learning": {},
    "differential-sarsa-lambda": {"lambda": 0.8},
    "differential-q-lambda": {"lambda": 0.8},
    "differential-actor-critic": {"lambda": 0.8, "actor_lambda": 0.8, "actor_alpha": 0.002},
}


def control(
    name: str, settings: Scenario, environment: object, runs: int = 512, steps: int = 50_000, **more: object
) -> tuple[float, Scenario]:
    learner = {"use": name, "alpha": 0.02, **settings}
    scenario = {"runs": runs, "steps": steps, "environment": environment, "learner": learner}
    return runs * steps, scenario | {"measure": {"metrics": "reward"}} | more


def control_by_episodes(name: str, settings: Scenario) -> tuple[float, Scenario]:
    """The grid is so large that every episode is truncated, so its steps are known."""
    runs, episodes, steps = 512, 2000, 25
    return runs * episodes * steps, {
        "runs": runs,
        "episodes": episodes,
        "max_episode_steps": steps,
        "environment": {"use": "grid-world", "size": 30},
        "features": "tabular",
        "learner": {"use": name, "alpha": 0.02, **settings},
    }


def growth(steps: int = 1, runs: int = 1, configurations: int = 1, states: int = 1) -> tuple[float, Scenario]:
    alphas = {"from": 0.001, "to": 0.1, "points": 200 * configurations}
    scenario = {
        "runs": 20 * runs,
        "steps": 100_000 * steps,
        "environment": {"use": "random-walk", "states": 101 * states},
        "learner": {"use": "td-lambda", "lambda": 0.8, "alpha": alphas},
    }
    return 4e8 * steps * runs * configurations, scenario


def cases() -> dict[str, tuple[float, Scenario]]:
    rows = {}
    for name in LEARNERS:
        rows[f"{name}, alone"] = study(name, 1, 3e6)
        rows[f"{name}, 80 lanes"] = study(name, 80, 5e5)
    grid = {"use": "grid-world", "size": 30}
    for kind in ["tabular", "aggregation", "tiles", "fourier", "random-binary"]:
        rows[f"features: {kind}"] = study("td-lambda", 80, 2e5, environment=grid, features=kind)
    for states in [1e3, 1e6]:
        large = {"environment": {"use": "random-mdp", "states": states, "gamma": 0.9}}
        rows[f"{states:.0f} random states"] = study("td-lambda", 1, 1e7, measure={"metrics": "td-error"}, **large)
    tiles: Scenario = {
        "environment": {"use": "mountain-car", "cells": 32},
        "features": {"use": "tiles", "tiles": 250, "tilings": 16},
    }
    rows["a million tile features"] = study("td-lambda", 1, 1e6, **tiles)
    for metric in ["rmse", "rmspbe", "fixed-point-error", "td-error", "return-error"]:
        rows[f"metric: {metric}"] = study("td-lambda", 80, 2e5, measure={"metrics": metric, "every": 100})
    rows["a measurement at every step"] = study("td-lambda", 80, 5e4, measure={"every": 1})
    rows["alpha_decay"] = study("td-lambda", 80, 5e5, {"alpha_decay": 0.9999})
    rows["alpha_power"] = study("td-lambda", 80, 5e5, {"alpha_offset": 100, "alpha_power": 0.7})
    rows["off-policy"] = study("td-lambda", 80, 5e5, policy={"behaviour": [0.6, 0.4]})
    for sink in ["weights", "curves-csv", "jsonl"]:
        rows[f"sink: {sink}"] = study("td-lambda", 80, 2e5, sinks=sink, measure={"every": 100})
    for strategy in ["sdpsa", "ocba", "equal", "race"]:
        rows[f"trials: {strategy}"] = trials(strategy)
    for strategy in ["sdpsa", "race"]:
        rows[f"online: {strategy}, 100 steps"] = online(strategy, 100, "return-error")
        rows[f"online: {strategy}, 1 step"] = online(strategy, 1, "td-error")
    rows["online: a decision at every step"] = online({"use": "sdpsa", "update": "printed"}, 1, "td-error")
    rows["continuous observations, alone"] = study("td-lambda", 1, 3e5, environment="mountain-car")
    for name, settings in CONTROL_LEARNERS.items():
        is_differential = name.startswith("differential")
        environment = "access-control" if is_differential else "cliff-walking"
        rows[f"control: {name}, table"] = control(name, settings, environment)
        if not is_differential:
            rows[f"control: {name}, by episodes"] = control_by_episodes(name, settings)
            rows[f"control: {name}, tiles"] = control(name, settings, "mountain-car", steps=10_000)
    sarsa: Scenario = {"lambda": 0.9, "alpha": 0.002}
    for environment in ["cart-pole", "acrobot"]:
        rows[f"control: {environment}"] = control("sarsa-lambda", sarsa, environment, steps=10_000)
    fourier = {"use": "fourier", "count": 4}
    rows["control: fourier"] = control("sarsa-lambda", sarsa, "mountain-car", steps=10_000, features=fourier)
    many_actions = {"use": "random-mdp", "states": 100, "actions": 10, "gamma": 0.9}
    rows["control: ten actions"] = control("q-learning", {}, many_actions)
    rows["control: policy-regret"] = control("q-learning", {}, "cliff-walking", measure={"metrics": "policy-regret"})
    rows["control: one run"] = control("q-learning", {}, "cliff-walking", runs=1, steps=10_000_000)
    rows["growth: as it is"] = growth()
    for name in ["steps", "runs", "configurations", "states"]:
        rows[f"growth: ten times the {name}"] = growth(**{name: 10})
    return rows


def cost(tdlab: str, scenario: Scenario) -> tuple[float, float]:
    """Seconds and megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "case.yaml")
        path.write_text(json.dumps(scenario))
        began = time.perf_counter()
        command = [tdlab, "run", str(path), "--out", f"{folder}/out", "--threads=1", "--quiet"]
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        if status != 0:
            raise SystemExit(f"tdlab failed on {scenario}")
        return time.perf_counter() - began, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tdlab", default="target/release/tdlab")
    parser.add_argument("words", nargs="*", metavar="WORD")
    options = parser.parse_args()
    for name, (steps, scenario) in cases().items():
        if not options.words or any(word in name for word in options.words):
            seconds, megabytes = min(cost(options.tdlab, scenario) for _ in range(3))
            print(f"{name:48} {1e9 * seconds / steps:8.2f} ns {megabytes:6.0f} MB", flush=True)


if __name__ == "__main__":
    main()
