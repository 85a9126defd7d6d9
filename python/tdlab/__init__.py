"""A laboratory for temporal-difference learning. `docs/python.md` is the manual."""

import importlib
from typing import TYPE_CHECKING

from tdlab._native import VERSION as __version__
from tdlab.environment import Environment
from tdlab.errors import Error, IncompleteResults, Refusal
from tdlab.parameters import Choice, File, Flag, Integer, Numbers, Options, Real, Text
from tdlab.results import Figure, Results
from tdlab.strategy import Observation, Request, Strategy
from tdlab.study import compare, load, run, solve

if TYPE_CHECKING:
    from tdlab.control import ControlLearner, ControlStep, States
    from tdlab.experience import Batch, Features, Step
    from tdlab.lanes import Problem, Trace
    from tdlab.learner import Learner

# NumPy takes longer to import than a small study to run, so what needs it is imported on first use.
_LATE_NAMES = {
    "control": ("ControlLearner", "ControlStep", "States"),
    "experience": ("Batch", "Features", "Step"),
    "lanes": ("Problem", "Trace"),
    "learner": ("Learner",),
}

__all__ = [
    "Batch",
    "Choice",
    "ControlLearner",
    "ControlStep",
    "Environment",
    "Error",
    "Features",
    "Figure",
    "File",
    "Flag",
    "IncompleteResults",
    "Integer",
    "Learner",
    "Numbers",
    "Observation",
    "Options",
    "Problem",
    "Real",
    "Refusal",
    "Request",
    "Results",
    "States",
    "Step",
    "Strategy",
    "Text",
    "Trace",
    "__version__",
    "compare",
    "load",
    "run",
    "solve",
]


def __getattr__(name: str) -> object:
    for module, names in _LATE_NAMES.items():
        if name in names:
            return getattr(importlib.import_module(f"tdlab.{module}"), name)
    raise AttributeError(f"module 'tdlab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
