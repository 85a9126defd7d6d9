"""The tests run the installed package, and the plain binary of `cargo build --release`."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
COMMAND = Path(sys.executable).parent / "tdlab"
BINARY = ROOT / "target/release/tdlab"
TEMPLATES = ROOT / "host/templates/python"
WALK = {"runs": 3, "episodes": 5, "environment": "random-walk", "measure": {"metrics": ["rmse"]}}


def command(*arguments, status=0, program=COMMAND):
    """All that it printed."""
    ended = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True, timeout=300, check=False)
    assert ended.returncode == status, ended.stdout + ended.stderr
    return ended.stdout + ended.stderr


def write_scenario(scenario, name="study.yaml"):
    Path(name).write_text(json.dumps(scenario))
    return name


def template(kind):
    return runpy.run_path(str(TEMPLATES / f"{kind}.py"))["MyPlugin"]


def assert_same_runs(results, first, second, columns, tolerance=1e-9):
    ours, theirs = (results.runs[results.runs["label"] == label] for label in (first, second))
    assert len(ours) == len(theirs) > 0
    for column in columns:
        found, expected = (np.stack(runs[column].to_numpy()) for runs in (ours, theirs))
        assert np.any(np.isfinite(expected) & (expected != 0))
        np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)
