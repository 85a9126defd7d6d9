"""`use: gymnasium`."""

from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium import spaces
from support import BINARY, ROOT, command, write_scenario

import tdlab


def named(name, **more):
    return {"use": "gymnasium", "id": name, **more}


def register(kind, **arguments):
    gymnasium.registry.pop("Mine-v0", None)
    gymnasium.register("Mine-v0", entry_point=kind, **arguments)
    return named("Mine-v0")


def test_sarsa_lambda_on_its_mountain_car_agrees_with_ours():
    def returns(environment):
        learner = {"use": "sarsa-lambda", "alpha": 0.05, "lambda": 0.9, "epsilon": 0, "trace": "replacing"}
        scenario = {"runs": 40, "episodes": 30, "max_episode_steps": 2000, "environment": environment}
        return tdlab.run({**scenario, "learner": learner}).runs["return"]

    # Its box reaches past the goal, and ours ends there.
    theirs = returns(named("MountainCar-v0", high=[0.5, 0.07]))
    ours = returns("mountain-car")
    assert abs(theirs.mean() - ours.mean()) < 3 * np.hypot(theirs.sem(), ours.sem()) < 0.07 * abs(ours.mean())


def test_a_table_gives_exact_values():
    exported = {"use": "finite-mdp", "file": ROOT / "tests/data/frozen-lake.csv"}
    for optimal in [False, True]:
        found, expected = (
            tdlab.solve({"gamma": 0.95, "max_episode_steps": 100, "environment": environment}, optimal=optimal)
            for environment in (named("FrozenLake-v1"), exported)
        )
        np.testing.assert_allclose(found["value"], expected["value"], atol=1e-12)
    firm = tdlab.solve(
        {"gamma": 0.9, "environment": named("FrozenLake-v1", options={"is_slippery": False})}, optimal=True
    )
    assert firm["value"][0] == pytest.approx(0.9**5)


def test_a_table_that_its_steps_do_not_keep_to_is_not_used():
    from gymnasium.envs.toy_text import FrozenLakeEnv

    class Rich(FrozenLakeEnv):
        def step(self, action):
            state, reward, *rest = super().step(action)
            return state, 10 * reward, *rest

    with pytest.raises(tdlab.Refusal, match="has no model"):
        tdlab.solve({"environment": register(Rich, kwargs={"map_name": "8x8"})})


@pytest.mark.parametrize(("name", "own_limit"), [("MountainCar-v0", 200), ("Taxi-v4", 200)])
def test_its_time_limit_holds_unless_the_scenario_has_one(name, own_limit):
    def steps(**limit):
        scenario = {"runs": 2, "episodes": 1, "environment": named(name), **limit}
        return tdlab.run({**scenario, "learner": Stubborn, "measure": {"metrics": ["return"]}}).summary["mean"][0]

    assert (steps(), steps(max_episode_steps=7), steps(max_episode_steps=300)) == (-own_limit, -7, -300)


class Stubborn(tdlab.ControlLearner):
    def update(self, step):
        return np.zeros(self.lanes, dtype=int)


def corridor(observation_space, observations, ends_itself=False, reward=1.0):
    """Each episode is cut short after one step, at a place where none starts."""

    class Corridor(gymnasium.Env):
        action_space = spaces.Discrete(1, start=5)

        def reset(self, seed=None, options=None):
            super().reset(seed=seed)
            return observations[0], {}

        def step(self, action):
            assert action == 5
            return observations[1], reward, False, ends_itself, {}

    Corridor.observation_space = observation_space
    return register(Corridor, max_episode_steps=None if ends_itself else 1)


@pytest.mark.parametrize("learner", ["td-lambda", "q-learning"])
@pytest.mark.parametrize("ends_itself", [False, True])
@pytest.mark.parametrize(
    ("space", "observations"),
    [
        (spaces.Discrete(2, start=-1), [-1, 0]),
        (spaces.Tuple([spaces.Discrete(1), spaces.Discrete(2)]), [(0, 0), (0, 1)]),
        (spaces.Box(0, 1, (1, 1)), np.array([[[0.1]], [[0.9]]], dtype=np.float32)),
    ],
)
def test_truncation_bootstraps_from_the_final_observation(space, observations, ends_itself, learner):
    scenario = {"runs": 1, "episodes": 3, "gamma": 0.5, "environment": corridor(space, observations, ends_itself)}
    if isinstance(space, spaces.Box):
        scenario["features"] = {"use": "aggregation", "groups": 2}
    results = tdlab.run({**scenario, "learner": {"use": learner, "alpha": 1, "initial": 10}, "sinks": ["weights"]})
    # Termination would give 1, and the next episode's first observation 3.
    assert list(results.runs["weights"][0]) == [1 + 0.5 * 10, 10]


def test_an_edited_environment_is_run_anew():
    def run(reward):
        environment = corridor(spaces.Discrete(2), [0, 1], reward=reward)
        return tdlab.run({"runs": 2, "episodes": 2, "environment": environment, "learner": "q-learning"})

    assert [run(reward).summary["mean"][0] for reward in (1.0, 2.0)] == [1, 2]
    assert run(1.0).computed == 0


def test_an_environment_that_makes_another_is_run_anew_when_that_changes():
    gymnasium.register("Outer-v0", entry_point=lambda: gymnasium.make("Mine-v0", max_episode_steps=-1))
    scenario = {"runs": 2, "episodes": 2, "environment": named("Outer-v0"), "learner": "q-learning"}
    for goal in ["SG", "SFG"]:
        register("gymnasium.envs.toy_text:FrozenLakeEnv", kwargs={"desc": [goal]})
        assert tdlab.run(scenario).reused == 0


@pytest.mark.parametrize("name", ["CartPole-v1", "Blackjack-v1"])
def test_runs_depend_on_the_seed_alone(name):
    def runs(count, seed):
        scenario = {"seed": seed, "runs": count, "episodes": 30, "environment": named(name), "learner": "q-learning"}
        return tdlab.run(scenario, overwrite=True).runs["return"]

    many = runs(9, 1)
    pd.testing.assert_series_equal(runs(2, 1), many[:2])
    assert many.nunique() > 4 and not runs(9, 2).equals(many)


def test_an_id_that_names_a_module_is_refused_and_not_imported(monkeypatch):
    monkeypatch.syspath_prepend(".")
    Path("stranger.py").write_text("open('ran', 'w')")
    with pytest.raises(tdlab.Refusal, match="names a module to import"):
        tdlab.solve({"environment": named("stranger:CartPole-v1")})
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("environment", "message"),
    [
        (named("Pendulum-v1"), "needs discrete ones"),
        (named("CartPool-v1"), "Did you mean: `CartPole`"),
        ("CartPole-v1", "write {use: gymnasium, id: CartPole-v1}"),
        (named("FrozenLake-v1", options={"is_slippery": [False, True]}), "takes one value"),
        (named("CartPole-v1", low=[0]), "each of the 4"),
        (named("CartPole-v1", options={"colour": "red"}), "cannot be made.*colour"),
    ],
)
def test_what_cannot_be_used_is_refused(environment, message):
    with pytest.raises(tdlab.Refusal, match=message):
        tdlab.run({"episodes": 1, "environment": environment, "learner": "q-learning"})


def test_the_command_runs_it_and_checks_it_and_the_plain_binary_says_how():
    scenario = write_scenario({"runs": 2, "episodes": 2, "environment": named("CartPole-v1"), "learner": "q-learning"})
    assert "computed 2 runs" in command("run", scenario)
    assert "pip install" in command("run", scenario, program=BINARY, status=2)
    assert "No check failed" in command("plugin", "check", "gymnasium", "--set", "id=CartPole-v1")


def test_a_table_that_is_read_from_a_file_is_run_anew_when_that_changes():
    from gymnasium.envs.toy_text import FrozenLakeEnv

    class Mapped(FrozenLakeEnv):
        def __init__(self):
            super().__init__(desc=Path("map.txt").read_text().split())

    scenario = {"runs": 2, "episodes": 2, "environment": register(Mapped), "learner": "q-learning"}
    for drawing, reused in [("SFG", 0), ("SGF", 0), ("SFG", 2)]:
        Path("map.txt").write_text(drawing)
        assert tdlab.run(scenario).reused == reused
