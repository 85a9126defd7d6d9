"""Python files with the command, and classes that go wrong."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, TEMPLATES, WALK, command, template, write_scenario

import tdlab

LEARNER = (TEMPLATES / "learner.py").read_text()


@pytest.mark.parametrize("kind", ["learner", "control", "strategy", "environment", "continuous"])
def test_a_new_plugin_works_as_its_message_says(kind):
    printed = command("plugin", "new", kind, "my-idea", "--lang", "python")
    os.chdir("my-idea")
    check, run = (line.split()[1:] for line in printed.splitlines() if line.startswith("  tdlab"))
    assert "No check failed" in command(*check)
    assert "my-idea" in command(*run, "--set", "runs=3")


@pytest.mark.parametrize(
    ("right", "wrong", "check"),
    [
        ("step.discount *", "step.gamma *", "endings"),
        ("self.reward_scale * step", "self.reward_scale[0] * step", "lanes"),
        ("    z = tdlab.Trace()", "    z = 0", "traces"),
    ],
)
def test_plugin_check_finds_a_mistake(right, wrong, check):
    Path("mine.py").write_text(LEARNER.replace(right, wrong))
    printed = command("plugin", "check", "mine.py", status=1)
    assert check in [line.split()[1] for line in printed.splitlines() if "FAILED" in line]


def test_parameters_are_declared_once_for_help_and_validation():
    Path("mine.py").write_text(LEARNER)
    shown = command("plugin", "show", "my-plugin", "--plugins", "mine.py")
    assert "TD(λ) on scaled rewards" in shown and "Every reward is multiplied by this." in shown
    with pytest.raises(tdlab.Refusal, match="learner.lambda: .*from 0 to 1"):
        tdlab.run({**WALK, "learner": {"use": "my-plugin", "lambda": 1.5}}, plugins="mine.py")


def test_each_kind_of_parameter_arrives_as_its_python_value():
    class Reporter(tdlab.Environment):
        size = tdlab.Integer(3)
        is_open = tdlab.Flag(True)
        colour = tdlab.Choice(["red", "blue"])
        note = tdlab.Text("none")
        absent = tdlab.Real(None)
        edges = tdlab.Numbers()
        options = tdlab.Options()
        table = tdlab.File()

        def build(self):
            raise tdlab.Refusal(repr([getattr(self, parameter.attribute) for parameter in self._parameters]))

        def step(self, action):
            pass

    Path("table.txt").write_text("words")
    given = {"edges": [1, 2.5], "options": {"Fast": False, "rows": ["a", "b"]}, "table": "table.txt"}
    with pytest.raises(tdlab.Refusal) as raised:
        tdlab.solve({"environment": {"use": Reporter, **given}})
    assert repr([3, True, "red", "none", None, [1.0, 2.5], given["options"], "words"]) in str(raised.value)


def shard_scenario():
    Path("mine.py").write_text(LEARNER)
    return write_scenario({**WALK, "runs": 4, "learner": [{"use": "my-plugin", "alpha": [0.1, 0.2]}, "td-lambda"]})


def assert_same_as_one_run(folder):
    tdlab.run("study.yaml", out="whole", plugins=["mine.py"])
    for table in ["summary.csv", "comparison.csv"]:
        assert Path(folder, table).read_bytes() == Path("whole", table).read_bytes()


def test_shards_give_what_one_run_does():
    scenario = shard_scenario()
    for shard in ["0/2", "1/2"]:
        command("run", scenario, "--shard", shard, "--out", "parts", "--plugins", "mine.py")
    command("-m", "tdlab", "report", "parts", "--plugins", "mine.py", program=sys.executable)
    assert_same_as_one_run("parts")


@pytest.mark.skipif("TDLAB_TEST_SLURM" not in os.environ, reason="run it with .ci/with-slurm")
def test_slurm_gives_what_one_run_does():
    command("submit", shard_scenario(), "--shards", 2, "--out", "parts", "--plugins", "mine.py", "--", "--wait")
    assert_same_as_one_run("parts")


@pytest.mark.parametrize("error", [ZeroDivisionError, SystemExit, KeyboardInterrupt])
def test_an_exception_fails_only_its_configurations_and_shows_its_traceback(error):
    class Fussy(template("learner")):
        def update(self, step):
            if (step.alpha == 0.2).any():
                raise error("not that one")
            super().update(step)

    with pytest.raises(tdlab.IncompleteResults) as raised:
        tdlab.run({**WALK, "learner": [{"use": Fussy, "alpha": [0.1, 0.2, 0.3]}, "td-lambda"]})
    message = str(raised.value)
    assert f"alpha=0.2 failed: fussy: {error.__name__}: not that one" in message
    assert 'raise error("not that one")' in message and message.count("File ") == 1
    assert list(raised.value.results.summary["runs"]) == [3, 0, 3, 3]


def test_a_parameter_that_is_replaced_after_the_class_is_made_takes_effect():
    learner = template("learner")

    def mean(**settings):
        return tdlab.run({**WALK, "learner": {"use": learner, **settings}}).summary["mean"][0]

    expected = [mean(reward_scale=scale) for scale in (2, 3)]
    learner.reward_scale = tdlab.Real(2)
    assert mean() == expected[0]
    learner.reward_scale = 3
    assert mean() == expected[1] != expected[0]


@pytest.mark.parametrize("feedback", [(0, 1.0, False, {"info": 1}), (0, False, -1.0), (0, 1.0)])
def test_a_step_in_another_order_is_not_taken_for_an_ending(feedback):
    class Muddled(tdlab.Environment):
        states = actions = 1

        def reset(self):
            return 0

        def step(self, action):
            return feedback

    with pytest.raises(tdlab.Error, match="must return .state, reward, terminated."):
        tdlab.run({"steps": 5, "environment": Muddled, "learner": "q-learning"})


def test_weights_of_the_wrong_shape_are_named():
    class Transposed(tdlab.Learner):
        def update(self, step):
            self.w = np.zeros((self.lanes, self.problem.features))

    with pytest.raises(tdlab.IncompleteResults, match=r"`w` must have the shape \(19, 1\)"):
        tdlab.run({**WALK, "learner": Transposed})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = (", "SyntaxError"),
        ("import sys\nsys.exit(3)", "line 2"),
        ("x = 1", "has no plugin"),
        (LEARNER.replace("reward_scale =", "alpha ="), "sets `alpha`"),
        (LEARNER.replace("    z =", "    initial = 1\n    z ="), "sets `initial`"),
        (LEARNER + "    def __init__(self, k=1): ...", "has an `__init__`"),
        (LEARNER.replace("Real(1, ", "Real("), "cannot be the default"),
        (LEARNER.replace('"my-plugin"', '"td-lambda"'), "two plugins are called"),
    ],
)
def test_a_file_that_will_not_load_says_why(text, message):
    Path("mine.py").write_text(text)
    assert message in command("plugin", "list", "--plugins", "mine.py", status=2)


def test_a_folder_of_plugins_runs_none_of_its_python_files():
    Path("analysis.py").write_text("open('ran', 'w')")
    assert "must be named itself" in command("plugin", "list", "--plugins", ".")
    assert not Path("ran").exists()


def test_a_model_and_its_simulator_agree_and_a_simulator_can_truncate():
    Path("coin.py").write_text((ROOT / "tests/python/coin.py").read_text())
    assert "No check failed" in command("plugin", "check", "coin.py")
    scenario = {"runs": 40, "episodes": 50, "environment": {"use": "coin", "most_tosses": 2}, "learner": "q-learning"}
    summary = tdlab.run({**scenario, "measure": {"metrics": ["return"]}}, plugins="coin.py").summary
    # One toss half of the time, and otherwise two.
    assert summary["mean"][0] == pytest.approx(1.5, abs=0.05)


def test_the_module_imports_no_heavy_library_until_it_must():
    code = "import sys, tdlab; tdlab.run({'episodes': 1, 'environment': 'random-walk', 'learner': 'td-lambda'})\n"
    code += "assert not {'numpy', 'pandas', 'gymnasium'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
