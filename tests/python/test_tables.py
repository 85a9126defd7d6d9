"""A frame or an array gives what the same table does as a file."""

import shutil

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest
from support import ROOT, WALK, command

import tdlab

LAKE = ROOT / "tests/data/frozen-lake.csv"
SMALL_WALK = {**WALK, "environment": {"use": "random-walk", "states": 3}, "learner": "td-lambda"}
FEATURES = np.array([[1, 0.1], [1, 0.7], [0, 1 / 3]])


def means(scenario):
    return list(tdlab.run(scenario).summary["mean"])


@pytest.mark.parametrize("convert", [pd.DataFrame, polars.from_pandas, pyarrow.table, pd.DataFrame.to_records])
def test_a_model_of_any_library(convert):
    def values(file):
        return tdlab.solve({"gamma": 0.9, "environment": {"use": "finite-mdp", "file": file}})

    lake = pd.read_csv(LAKE, engine="pyarrow")
    pd.testing.assert_frame_equal(values(convert(lake)), values(LAKE), check_exact=True)


def test_a_log_with_an_index_with_gaps_and_with_arrays_in_its_cells():
    points = np.random.default_rng(0).random((201, 2))
    log = pd.DataFrame({"obs": list(points[:-1]), "reward": points[1:, 0], "next_obs": list(points[1:])})
    columns = pd.DataFrame(np.hstack([points[:-1], points[1:]]), columns=["x", "y", "next_x", "next_y"])
    columns.assign(reward=log["reward"]).to_csv("log.csv", index=False)
    scenario = {"gamma": 0.5, "features": "fourier", "learner": {"use": "td-lambda", "alpha": 0.01}}
    expected = means({**scenario, "environment": {"use": "trajectory", "file": "log.csv"}})
    assert means({**scenario, "environment": {"use": "trajectory", "file": log.set_index(log.index * 2)}}) == expected


def test_states_may_be_both_numbers_and_names():
    rows = [(0, 0, 1, "far", 1, False), ("far", 0, 1, "end", 2, True)]
    model = pd.DataFrame(rows, columns=["state", "action", "probability", "next_state", "reward", "terminated"])
    assert list(tdlab.solve({"environment": {"use": "finite-mdp", "file": model}})["value"]) == [3, 2]


@pytest.mark.parametrize(
    "features",
    [
        FEATURES,
        {"use": "file", "file": FEATURES},
        pd.DataFrame(FEATURES),
        pd.DataFrame(FEATURES).iloc[[2, 0, 1]].rename_axis("state"),
    ],
)
def test_features(features):
    np.savetxt("features.csv", FEATURES, delimiter=",")
    expected = means({**SMALL_WALK, "features": {"use": "file", "file": "features.csv"}})
    assert means({**SMALL_WALK, "features": features}) == expected


def test_a_column_of_an_array_that_counts_is_a_feature():
    results = tdlab.run({**SMALL_WALK, "features": np.array([[0, 1], [1, 1], [2, 1]]), "sinks": "weights"})
    assert len(results.runs["weights"][0]) == 2


def test_columns_that_parquet_cannot_hold_become_text():
    model = pd.read_csv(LAKE)
    odd = model.assign(info=[{}] * len(model), bins=pd.cut(model["state"], 3))
    odd = odd.astype({"reward": pd.SparseDtype(float, 0), "action": "category"})
    entry = {"use": "finite-mdp", "columns": {"ignore": ["info", "bins"]}}
    found = tdlab.solve({"environment": {**entry, "file": odd}})
    pd.testing.assert_frame_equal(found, tdlab.solve({"environment": {"use": "finite-mdp", "file": model}}))


def test_an_index_with_no_name_is_never_guessed_at():
    with pytest.raises(tdlab.Refusal, match="^scenario: features: .*call that column `state`"):
        tdlab.run({**SMALL_WALK, "features": pd.DataFrame(FEATURES).iloc[[2, 0, 1]]})


def test_a_policy_as_an_array_of_states_by_actions():
    values = tdlab.solve({**SMALL_WALK, "policy": {"target": np.array([[1, 0], [0.25, 0.75], [0, 1]])}})
    assert list(values["value"]) == [-1, 0.5, 1]


def test_a_fault_names_the_table_and_its_line():
    model = pd.read_csv(LAKE)
    model.loc[5, "reward"] = np.nan
    with pytest.raises(tdlab.Refusal, match=r"environment\.file:7"):
        tdlab.solve({"environment": {"use": "finite-mdp", "file": model}})


def test_the_folder_goes_on_without_the_frame_and_a_changed_frame_is_run_anew():
    first = tdlab.run({**SMALL_WALK, "features": FEATURES}, out="first")
    assert tdlab.run({**SMALL_WALK, "features": FEATURES.copy()}, out="first").computed == 0
    shutil.move("first", "moved")
    shutil.rmtree("moved/runs")
    assert "computed 3 runs" in command("run", "moved")
    pd.testing.assert_frame_equal(tdlab.load("moved").summary, first.summary)
    assert tdlab.run({**SMALL_WALK, "features": 2 * FEATURES}, out="moved").reused == 0


@pytest.mark.parametrize("kind", [np.uint8, np.uint16, np.uint32, np.uint64])
def test_an_unsigned_number_keeps_its_top_bit(kind):
    top = np.iinfo(kind).max // 2 + 1
    model = {"state": 0, "action": 0, "probability": 1, "next_state": 1, "terminated": True}
    pd.DataFrame({**model, "reward": np.array([top], kind)}).to_parquet("model.parquet")
    values = tdlab.solve({"environment": {"use": "finite-mdp", "file": "model.parquet"}})
    assert values["value"][0] == float(top)
