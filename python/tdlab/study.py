"""Run, load, solve and compare studies. The work is the host's."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tdlab import _native, _tables
from tdlab._loading import GivenPlugins, Plugins
from tdlab._progress import Bar
from tdlab._scenario import Scenario, Source
from tdlab.errors import IncompleteResults, Refusal
from tdlab.results import Results

if TYPE_CHECKING:
    import pandas

Folder = str | PathLike[str]


def run(
    scenario: Scenario,
    *,
    out: Folder | None = None,
    threads: int | None = None,
    plugins: GivenPlugins = (),
    set: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    progress: bool | None = None,
) -> Results:
    """Runs a scenario, as `tdlab run` does, and computes only what is not stored.

    Args:
        scenario: A dict, a YAML file, or a results folder to go on with.
        out: The folder for the results. By default it is `results/NAME`.
        threads: By default, all that the machine grants.
        plugins: Classes, Python files, libraries and folders of libraries.
        set: Changes to the scenario, such as `{"learner.alpha": [0.1, 0.2]}`.
        overwrite: Whether to discard every run that the folder holds.
        progress: Whether to show a bar. By default it is shown on a terminal and in a notebook.

    Raises:
        Refusal: The scenario cannot be run.
        IncompleteResults: Some runs failed. Its `results` has the others.
        KeyboardInterrupt: After Ctrl-C. Finished runs are kept, and the same call goes on from them.
    """
    if threads is not None and threads < 1:
        raise Refusal(f"threads must be at least 1, not {threads}")
    source = Source(scenario, set or {})
    folder = None if out is None else Path(out)
    with closing(Bar(progress)) as bar:
        stored = _native.run(source, Plugins(plugins, source.classes), folder, overwrite, threads, bar.show)
    results = Results(stored, stored.folder)
    if stored.shortfall is not None:
        error = IncompleteResults(stored.shortfall)
        error.results = results
        raise error
    return results


def load(folder: Folder) -> Results:
    """Reads the runs that a results folder holds. It needs no plugins, and changes nothing there."""
    import tempfile

    with tempfile.TemporaryDirectory() as scratch:
        return Results(_native.load(Path(folder), Path(scratch)), Path(scratch))


def solve(
    scenario: Scenario, *, optimal: bool = False, plugins: GivenPlugins = (), set: Mapping[str, Any] | None = None
) -> pandas.DataFrame:
    """A scenario's exact values: `state`, `value` and `weight` or, for the `optimal` policy, `action`.

    Under average reward, the frame's `attrs["reward_rate"]` is the rate.
    """
    source = Source(scenario, set or {})
    with closing(Bar(None)) as bar:
        csv, reward_rate = _native.solve(source, Plugins(plugins, source.classes), optimal, bar.show)
    values = _tables.read_csv(csv.encode())
    if reward_rate is not None:
        values.attrs["reward_rate"] = reward_rate
    return values


def compare(
    *studies: Results | Folder | Iterable[Results | Folder],
    baseline: str | None = None,
    metric: str | None = None,
    last: float | None = None,
    plugins: GivenPlugins = (),
) -> pandas.DataFrame:
    """Ranks the entries of one or more studies, as `tdlab compare` does.

    The frame has the columns of `comparison.csv`, and its `attrs["verdict"]` is the answer in words.

    Args:
        studies: Results, or their folders.
        baseline: The label of the entry to take differences from. By default it is the best.
        metric: Another stored metric to rank by.
        last: The share of the run, from its end, to rank by.
        plugins: Those of the studies. Another ranking may have other winners, which need fresh runs.
    """
    folders = list(dict.fromkeys(_folders(studies)))
    if not folders:
        raise Refusal("give at least one study to compare")
    with closing(Bar(None)) as bar:
        csv, verdict = _native.compare(folders, Plugins(plugins), baseline, (metric, last), bar.show)
    comparison = _tables.read_csv(csv.encode())
    comparison.attrs["verdict"] = verdict
    return comparison


def _folders(studies: Any) -> list[Path]:
    if isinstance(studies, Results):
        studies.check_is_current()
        return [studies.folder]
    if isinstance(studies, str | PathLike):
        return [Path(studies).absolute()]
    return [folder for study in studies for folder in _folders(study)]
