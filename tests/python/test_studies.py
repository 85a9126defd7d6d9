"""`run`, `load`, `solve` and `compare` give what the command does."""

import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import BINARY, COMMAND, ROOT, WALK, command, write_scenario

import tdlab

SWEEP = {**WALK, "learner": [{"use": "td-lambda", "alpha": [0.1, 0.3, 30]}, "monte-carlo"]}


@pytest.mark.parametrize("name", ["collision", "figure-6-3", "differential-curves"])
def test_python_and_both_commands_write_the_same_tables(name):
    scenario = ROOT / f"scenarios/{name}.yaml"
    results = tdlab.run(scenario, out="python", set={"runs": 4}, threads=1)
    for out, program in [("binary", BINARY), ("command", COMMAND)]:
        printed = command("run", scenario, "--set", "runs=4", "--out", out, program=program)
        assert results.verdict in printed
        for table in ["summary.csv", "comparison.csv"]:
            assert Path(out, table).read_bytes() == Path("python", table).read_bytes()


def test_a_dict_of_numpy_values_is_the_same_as_its_yaml():
    command("run", write_scenario({**WALK, "learner": {"use": "n-step-td", "n": [1, 2], "alpha": [0.25, 0.5]}}))
    learner = {"use": "n-step-td", "n": range(1, 3), "alpha": np.array([0.25, 0.5], dtype=np.float32)}
    results = tdlab.run({**WALK, "name": "study", "runs": np.int64(3), "learner": learner})
    assert results.computed == 0 < results.reused


def test_frames_hold_the_stored_numbers_and_a_users_own_words():
    labels = ["=1+1", "NA", "007"]
    learners = [{"use": "td-lambda", "label": label, "alpha": alpha} for label, alpha in zip(labels, [0.1, 0.2, 0.3])]
    results = tdlab.run({**WALK, "learner": learners})
    assert list(results.summary["label"]) == labels
    assert sorted(results.comparison["label"]) == sorted(labels)
    means = results.runs.groupby("label", sort=False)["rmse"].mean()
    np.testing.assert_allclose(means, results.summary["mean"], rtol=1e-14)


def test_curves_are_those_of_the_curves_table():
    results = tdlab.run({**SWEEP, "measure": {"metrics": ["rmse", "td-error"]}, "sinks": ["curves-csv"]})
    expected = pd.read_csv(results.folder / "curves.csv", engine="pyarrow")
    assert np.isinf(expected["value"]).any()
    as_text = {"label": str, "metric": str}
    pd.testing.assert_frame_equal(results.curves().astype(as_text), expected, check_exact=True)
    assert set(results.curves("td-error")["metric"]) == {"td-error"}
    with pytest.raises(tdlab.Refusal, match="rmse, td-error"):
        results.curves("rmsve")


def test_results_outlast_the_next_scenario_in_their_folder():
    tdlab.run(SWEEP)
    first = tdlab.run({**SWEEP, "runs": 2})
    second = tdlab.run({**WALK, "learner": "lstd-lambda"})
    assert set(first.summary["label"]) == set(first.curves()["label"]) == {"td-lambda", "monte-carlo"}
    assert len(first.runs) == 8
    with pytest.raises(tdlab.Refusal, match="its own `name`"):
        tdlab.compare(first, second)


def test_load_reads_shards_that_were_never_gathered_and_writes_nothing():
    whole = tdlab.run({**SWEEP, "runs": 4}, out="whole")
    for shard in ["0/2", "1/2", "1/3"]:
        command("run", write_scenario({**SWEEP, "runs": 4}), "--shard", shard, "--out", "parts")
    files = sorted(Path("parts").rglob("*"))
    loaded = tdlab.load("parts")
    pd.testing.assert_frame_equal(loaded.summary, whole.summary)
    pd.testing.assert_frame_equal(loaded.runs, whole.runs)
    assert sorted(Path("parts").rglob("*")) == files


@pytest.mark.parametrize("version", [1, 2])
def test_every_released_format_loads(version):
    shutil.copytree(ROOT / f"tests/data/format-{version}", "old")
    results = tdlab.load("old")
    for table in ["summary", "selections"]:
        assert getattr(results, table).shape == pd.read_csv(f"old/{table}.csv").shape
    assert list(results.curves()["value"]) == pytest.approx(list(pd.read_csv("old/curves.csv")["value"]))


def test_solve_gives_values_rates_and_best_actions():
    np.testing.assert_allclose(tdlab.solve(WALK)["value"], np.linspace(-0.9, 0.9, 19), atol=1e-12)
    printed = command("solve", write_scenario({"environment": "access-control"}), "--optimal")
    best = tdlab.solve("study.yaml", optimal=True)
    assert f"reward rate: {best.attrs['reward_rate']!r}" in printed
    assert list(best.columns) == ["state", "value", "action"]


def test_compare_ranks_results_and_folders_as_the_command_does():
    measure = {"metrics": ["rmse", "rmsve"]}
    ours = tdlab.run({**SWEEP, "measure": measure}, out="a")
    tdlab.run({**WALK, "measure": measure, "learner": "lstd-lambda"}, out="b")
    found = tdlab.compare(ours, "b", baseline="monte-carlo", metric="rmsve", last=0.4)
    options = ["--baseline", "monte-carlo", "--metric", "rmsve", "--last", 0.4]
    printed = command("compare", "a", "b", *options, "--format", "csv")
    expected = pd.read_csv(io.StringIO(printed), nrows=3)
    pd.testing.assert_frame_equal(found[["label", "mean", "p_holm"]], expected[["label", "mean", "p_holm"]])
    assert found.attrs["verdict"] in command("compare", "a", "b", *options)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"learner": "td-lamda"}, "learner: no learner is called `td-lamda`; did you mean"),
        ({"learner": {"use": "td-lambda", "lambda_": 2}}, "learner.lambda"),
        ({"learner": {"use": "td-lambda", "alpha": float("nan")}}, "learner.alpha.*nan"),
        ({"learner": {"use": "td-lambda", "alpha": print}}, "learner.alpha: a scenario cannot hold"),
        ({"learner": tdlab.Learner}, "needs a method `update` or `learn`"),
        ({"runs": 10**30}, "runs"),
    ],
)
def test_a_bad_scenario_is_refused_and_nothing_is_written(change, message):
    with pytest.raises(tdlab.Refusal, match=message):
        tdlab.run({**SWEEP, **change})
    assert not Path("results").exists()


def test_a_notebook_shows_the_verdict_and_figures_with_text_as_text():
    page = tdlab.run({**WALK, "learner": {"use": "td-lambda", "label": "<script>x</script>"}})._repr_html_()
    assert "&lt;script&gt;x" in page and "<script" not in page
    assert "data:image/svg+xml" in page


def test_the_plain_binary_says_how_to_get_python():
    Path("mine.py").write_text("")
    assert "pip install" in command("plugin", "list", "--plugins", "mine.py", program=BINARY, status=2)
