"""Learners in Python equal the bundled ones."""

import numpy as np
import pandas as pd
import pytest
from support import ROOT, WALK, assert_same_runs, command, template

import tdlab

DIFFERENTIAL_TD = ROOT / "examples/differential_td.py"
CLIFF = {"runs": 4, "episodes": 10, "environment": "cliff-walking"}


def test_differential_td_in_25_lines_equals_the_bundled_one_on_the_papers_settings():
    assert len(DIFFERENTIAL_TD.read_text().splitlines()) <= 25
    assert "No check failed" in command("plugin", "check", DIFFERENTIAL_TD)
    scenario = ROOT / "scenarios/differential-td-lambda.yaml"
    bundled = tdlab.run(scenario, set={"runs": 2})
    ours = tdlab.run(scenario, set={"runs": 2, "learner.use": "numpy-differential-td"}, plugins=DIFFERENTIAL_TD)
    assert len(ours.summary) == 2 * 880
    np.testing.assert_allclose(ours.summary["mean"], bundled.summary["mean"], rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(
    "problem",
    [
        {"episodes": 8, "environment": "random-walk", "max_episode_steps": 30},
        {"episodes": 8, "environment": "random-walk", "features": {"use": "fourier", "count": 3}},
        {"steps": 700, "environment": "collision"},
        {"steps": 700, "environment": "mountain-car", "gamma": 0.9},
    ],
)
def test_the_template_equals_td_lambda(problem, caplog):
    settings = {"alpha": [0.01, 0.03], "lambda": [0, 0.7], "alpha_decay": 0.999, "alpha_offset": 50, "initial": [0, 1]}
    learners = [{"use": use, **settings} for use in (template("learner"), "td-lambda")]
    measure = {"metrics": ["return-error", "td-error"]}
    results = tdlab.run({"runs": 2, **problem, "learner": learners, "measure": measure, "sinks": ["weights"]})
    assert_same_runs(results, "my-plugin", "td-lambda", ["weights", "return_error", "td_error"])
    assert "failed" not in caplog.text


class Batched(tdlab.Learner):
    needs_probabilities = True
    off_policy = True
    curves = ("mean-chance",)

    def learn(self, batch):
        errors = []
        rows = zip(batch.x, batch.next_x, batch.reward, batch.discount, batch.rho, batch.alpha, batch.state)
        for x, next_x, reward, discount, rho, alpha, state in rows:
            errors.append(reward + (discount * next_x - x) @ self.w)
            self.add(self.w, alpha * rho * errors[-1], state)
        batch.record(np.array(errors))
        self.mean_chance = batch.behaviour_probability.mean()


def test_a_batch_has_the_features_probabilities_and_errors_of_its_steps():
    learners = [{"use": use, "alpha": [0.01, 0.1]} for use in (Batched, "td-lambda")]
    measure = {"metrics": ["rmsve", "td-error", "mean-chance"]}
    results = tdlab.run({"runs": 2, "steps": 500, "environment": "collision", "learner": learners, "measure": measure})
    assert_same_runs(results, "batched", "td-lambda", ["rmsve", "td_error"])
    # Collision's behaviour policy has only the chances 1 and 1/2.
    assert results.runs["mean_chance"].dropna().between(0.6, 0.95).sum() == 4


@pytest.mark.parametrize("select", [{"budget": 40}, {"mode": "online", "segment": 2}])
def test_a_strategy_chooses_for_it_as_for_a_bundled_learner(select):
    def choices(use):
        search = {"select": {"parameter": "lambda", "among": [0, 0.4, 0.8, 0.9], **select}, "strategy": "race"}
        return tdlab.run({**WALK, "episodes": 30, "learner": use, **search}).runs[["selected", "rmse"]]

    pd.testing.assert_frame_equal(choices(template("learner")), choices("td-lambda"), rtol=1e-9)


def test_sarsa_lambda_learns_as_the_bundled_one_does():
    learners = [{"use": use, "alpha": 0.3, "lambda": 0.5} for use in (template("control"), "sarsa-lambda")]
    summary = tdlab.run({**CLIFF, "runs": 200, "episodes": 40, "learner": learners}).summary
    ours, theirs = summary[summary["metric"] == "return"].itertuples()
    assert abs(ours.mean - theirs.mean) < 4 * np.hypot(ours.stderr, theirs.stderr) < 0.1 * abs(theirs.mean)


class Counting(template("control")):
    def start(self):
        self.steps = 0.0

    def update(self, step):
        self.steps = self.steps + step.has_stepped
        step.alpha /= 1 + self.steps / 100
        return super().update(step)


@pytest.mark.parametrize(
    "problem",
    [
        {"episodes": 2, "environment": "cliff-walking", "max_episode_steps": 60},
        {"steps": 40, "environment": "mountain-car", "features": {"use": "fourier", "count": 3}},
    ],
)
def test_a_run_of_control_is_the_same_in_any_lane_and_after_any_other(problem, caplog):
    def first_runs(runs):
        scenario = {"runs": runs, **problem, "learner": Counting, "sinks": ["weights"]}
        return np.stack(tdlab.run(scenario, overwrite=True).runs["weights"])

    crowded = first_runs(1100)
    assert (first_runs(1) == crowded[:1]).all()
    assert (first_runs(600) == crowded[:600]).all()
    assert (first_runs(1200)[:1100] == crowded).all()
    assert "failed" not in caplog.text


def test_a_control_learner_that_overflows_has_diverged_and_not_failed():
    scenario = {"runs": 3, "steps": 3000, "environment": "cliff-walking", "max_episode_steps": 100}
    summary = tdlab.run({**scenario, "learner": {"use": template("control"), "alpha": [0.1, 1e6]}}).summary
    assert list(summary.groupby("alpha")["diverged"].max()) == [0, 3]


def test_state_that_lanes_would_share_is_found(caplog):
    class Shared(Counting):
        def update(self, step):
            self.steps += 1
            return template_update(self, step)

    template_update = Counting.__bases__[0].update
    tdlab.run({**CLIFF, "runs": 1030, "episodes": 1, "max_episode_steps": 3, "learner": Shared})
    assert "`steps` differs from run to run" in caplog.text


class MixedTD(tdlab.Learner):
    def update(self, step):
        delta = step.reward + step.discount * np.sum(self.w * step.next_x) - np.sum(self.w * step.x)
        self.w += step.alpha * delta * step.x


class MixedQ(tdlab.ControlLearner):
    def update(self, step):
        target = step.reward + step.discount * self.values(step.next_state).max()
        self.add(self.w, step.alpha * (target - self.value(step.state, step.action)), step.state, step.action)
        return step.epsilon_greedy(self.values(step.next_state), 0.1)


@pytest.mark.parametrize(("problem", "learner"), [(WALK, MixedTD), ({**CLIFF, "episodes": 2}, MixedQ)])
def test_lanes_that_mix_give_the_right_results_and_a_warning(problem, learner, caplog):
    alone = tdlab.run({**problem, "runs": 1, "learner": {"use": learner, "alpha": 0.5}, "sinks": "weights"}, out="a")
    assert "axis" not in caplog.text
    swept = tdlab.run({**problem, "learner": {"use": learner, "alpha": [0.5, 0.1, 0.9]}, "sinks": "weights"})
    assert "lack its `axis`" in caplog.text
    np.testing.assert_allclose(swept.runs["weights"][0], alone.runs["weights"][0], rtol=1e-12)
