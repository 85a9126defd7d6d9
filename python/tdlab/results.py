"""What a study found, as pandas frames."""

from __future__ import annotations

import json
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tdlab import _tables
from tdlab._runs import Runs
from tdlab.errors import Refusal

if TYPE_CHECKING:
    import pandas

    from tdlab._native import Stored

TABLES = ("summary", "comparison", "overall", "selections", "strategies")
FIGURES_SHOWN = 3


class Figure(NamedTuple):
    """One of the report's figures. A notebook shows it."""

    caption: str
    svg: str

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return f"<Figure: {self.caption}>"


class Results:
    """A study as it stood when it was run or loaded. `docs/results.md` describes the tables' columns.

    Attributes:
        folder: Where its runs and its report are.
        verdict: The answer, as the command prints it.
        figures: The report's figures, by name.
        reused: The runs that were stored already.
        computed: The runs that were not.
    """

    def __init__(self, stored: Stored, tables: Path) -> None:
        self.folder = stored.folder
        self.verdict = stored.verdict
        self.figures = {name: Figure(caption, svg) for name, caption, svg in stored.figures}
        self.reused = stored.reused
        self.computed = stored.computed
        self._claim = stored.claim
        # Read now, as the next scenario in the same folder replaces them.
        written = json.loads((tables / "written.json").read_bytes())
        self._csv = {name: (tables / f"{name}.csv").read_bytes() for name in TABLES if f"{name}.csv" in written}
        self._runs = Runs(stored)

    @cached_property
    def summary(self) -> pandas.DataFrame:
        """A row for each configuration and metric."""
        return _tables.read_csv(self._csv["summary"])

    @cached_property
    def comparison(self) -> pandas.DataFrame:
        """Each entry's best setting, and how it stands to the others."""
        return _tables.read_csv(self._csv["comparison"])

    @cached_property
    def overall(self) -> pandas.DataFrame | None:
        """With several problems, each entry's overall score."""
        return self._optional("overall")

    @cached_property
    def selections(self) -> pandas.DataFrame | None:
        """With strategies, what each run chose."""
        return self._optional("selections")

    @cached_property
    def strategies(self) -> pandas.DataFrame | None:
        """With strategies, their regret and cost."""
        return self._optional("strategies")

    @cached_property
    def runs(self) -> pandas.DataFrame:
        """A row for each run. Its curves are in `curves()`."""
        return self._runs.frame()

    def curves(self, *metrics: str) -> pandas.DataFrame:
        """A row for each measurement: `label`, the swept parameters, `run`, `metric`, `time` and `value`.

        Name some metrics to get only those. A run's values are `inf` from where it diverged.
        """
        return self._runs.curves(metrics)

    def check_is_current(self) -> None:
        """Refuses to let another scenario, which has since run in the same folder, pass for this one."""
        if json.loads((self.folder / "manifest.json").read_bytes()).get("claim") != self._claim:
            raise Refusal(
                f"{self.folder} now shows another scenario than these results; "
                "give each scenario its own `name` or `out`, or list all the learners in one"
            )

    def _optional(self, table: str) -> pandas.DataFrame | None:
        return _tables.read_csv(self._csv[table]) if table in self._csv else None

    def __repr__(self) -> str:
        return f"{self.verdict}\nResults: {self.folder}"

    def _repr_html_(self) -> str:
        from base64 import b64encode
        from html import escape

        parts = [f"<pre>{escape(self.verdict)}</pre>"]
        for caption, svg in list(self.figures.values())[:FIGURES_SHOWN]:
            image = f'<img alt="" src="data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}">'
            parts.append(f"<figure>{image}<figcaption>{escape(caption)}</figcaption></figure>")
        parts.append(
            f"<p>Every figure is in <code>.figures</code>, and in the report in {escape(str(self.folder))}.</p>"
        )
        return "\n".join(parts)
