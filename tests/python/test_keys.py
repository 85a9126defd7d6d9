"""Edited code is never answered from old results, and unchanged code is."""

import sys
from pathlib import Path

import pytest
from support import WALK, command, write_scenario

import tdlab

# In it, each 1.0 is one more thing that the results depend on.
CELL = """
import dataclasses, enum, functools, threading
import numba, numpy as np, tdlab

CONSTANT = 1.0
TABLE = np.full(3, 1.0)
NESTED = {"scales": [1.0], "names": {"a", "b", "c"}, "lock": threading.Lock()}

@dataclasses.dataclass
class Settings:
    scale: float

class Mode(enum.Enum):
    PLAIN = 1.0

SETTINGS = Settings(1.0)

def scaled_by(factor):
    return lambda: factor

enclosed = scaled_by(1.0)
partial = functools.partial(max, 1.0)

@functools.cache
def cached():
    return 1.0

@numba.njit
def compiled():
    return 1.0

def helper(default=1.0):
    return default * sum(CONSTANT for _ in range(1)) * 1.0

class Base(tdlab.Learner):
    attribute = 1.0

    @property
    def inherited(self):
        return 1.0

class Mine(Base):
    def update(self, step):
        data = TABLE[0] * NESTED["scales"][0] * SETTINGS.scale * Mode.PLAIN.value
        code = helper() * enclosed() * partial(0) * cached() * compiled() * self.inherited * self.attribute
        self.results = step.alpha * data * code * 1.0
        self.add(self.w, self.results * step.reward, step.state)
"""
EDITS = CELL.count("1.0")


def run_cell(text, notebook):
    exec(compile(text, f"<cell {len(notebook)}>", "exec"), notebook)  # noqa: S102
    notebook["results"] = tdlab.run({**WALK, "runs": 1, "episodes": 1, "learner": notebook["Mine"]})
    return notebook["results"]


def test_an_edit_to_anything_that_a_class_uses_is_run_anew():
    notebook = {"__name__": "__main__"}
    original = run_cell(CELL, notebook).summary["mean"][0]
    pieces = CELL.split("1.0")
    for edit in range(1, EDITS + 1):
        results = run_cell("1.0".join(pieces[:edit]) + "2.0" + "1.0".join(pieces[edit:]), notebook)
        assert results.reused == 0 and results.summary["mean"][0] != original, pieces[edit - 1]


def test_a_cell_that_is_run_again_or_gains_a_comment_is_reused():
    notebook = {"__name__": "__main__"}
    run_cell(CELL, notebook)
    assert tdlab.run({**WALK, "runs": 1, "episodes": 1, "learner": notebook["Mine"]}).computed == 0
    assert run_cell("# a thought\n\nunrelated = 3\n" + CELL, notebook).computed == 0


def test_another_process_comes_by_the_same_key():
    Path("mine.py").write_text(CELL)
    scenario = write_scenario({**WALK, "learner": "mine"})
    tdlab.run(scenario, plugins="mine.py")
    for _ in range(2):
        assert "computed 0 runs" in command("run", scenario, "--plugins", "mine.py")


@pytest.mark.parametrize("uses", ["import scales\n{}", "{}\n        import scales", "from scales import *\n{}"])
def test_an_edit_to_a_module_beside_the_file_is_run_anew(uses, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "scales", raising=False)
    learner = "import tdlab\nclass Mine(tdlab.Learner):\n    def update(self, step):"
    scale = "scale()" if "*" in uses else "scales.scale()"
    Path("mine.py").write_text(f"{uses.format(learner)}\n        self.w += {scale} * step.x\n")
    means = []
    for scale in [1, 2, 1]:
        Path("scales.py").write_text(f"def scale():\n    return {scale}\n")
        results = tdlab.run({**WALK, "learner": "mine"}, plugins="mine.py")
        means.append(results.summary["mean"][0])
    assert means[0] == means[2] != means[1]
    assert results.computed == 0


@pytest.mark.parametrize(
    "reads",
    [
        'open("code/k.txt").read()',
        "np.loadtxt(PATH)",
        '(Path(__file__).parent / "k.txt").read_text()',
        'os.environ["SCALE"]',
        "os.getenv(VARIABLE)",
    ],
)
def test_a_change_to_what_a_method_reads_is_run_anew(reads, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("code").mkdir()
    Path("code/reader.py").write_text(
        "import os, tdlab, numpy as np\nfrom pathlib import Path\n"
        "PATH = Path('code', 'k.txt')\nVARIABLE = 'SCALE'\n"
        f"class Mine(tdlab.Learner):\n    def update(self, step):\n        self.w += float({reads}) * step.x\n"
    )
    means = []
    for scale in ["1", "2", "1"]:
        Path("code/k.txt").write_text(scale)
        monkeypatch.setenv("SCALE", scale)
        results = tdlab.run({**WALK, "runs": 1, "episodes": 1, "learner": "mine"}, plugins="code/reader.py")
        means.append(results.summary["mean"][0])
    assert means[0] == means[2] != means[1]
    assert results.computed == 0
