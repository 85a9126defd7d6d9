"""A study's Parquet files as frames."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tdlab.errors import Error, Refusal

if TYPE_CHECKING:
    import pandas

    from tdlab._native import Stored

# The next scenario in the same folder moves or removes the files, so up to this much is read at once.
MOST_HELD_BYTES = 32 << 20
CURVE = "_curve"


class Runs:
    def __init__(self, stored: Stored) -> None:
        self.keys = stored.keys
        self.swept = stored.swept
        self.metrics = stored.metrics
        self.times = stored.times
        self.folder = stored.folder
        self.paths = [path.absolute() for path in stored.run_files]
        is_small = sum(path.stat().st_size for path in self.paths) <= MOST_HELD_BYTES
        self.held = {path: path.read_bytes() for path in self.paths if is_small}

    def frame(self) -> pandas.DataFrame:
        # `values` is only for the report's figures.
        return self.read(lambda column: not column.endswith(CURVE) and column != "values").to_pandas()

    def curves(self, metrics: tuple[str, ...]) -> pandas.DataFrame:
        import numpy
        import pandas

        for metric in metrics:
            if metric not in self.metrics:
                raise Refusal(f"`{metric}` was not measured; these were: {', '.join(self.metrics)}")
        chosen = list(dict.fromkeys(metrics)) or self.metrics
        heading = ["label", *self.swept, "run"]
        columns = [metric.replace("-", "_") + CURVE for metric in chosen]
        table = self.read(lambda column: column in heading or column in columns)
        runs = table.select(heading).to_pandas(strings_to_categorical=True)
        points = len(self.times)
        by_metric = [table[column].combine_chunks().flatten().to_numpy(zero_copy_only=False) for column in columns]
        values = numpy.hstack([curves.reshape(-1, points) for curves in by_metric])

        long = {name: runs[name].array.repeat(len(chosen) * points) for name in heading}
        positions = numpy.tile(numpy.arange(len(chosen), dtype=numpy.int16).repeat(points), len(runs))
        long["metric"] = pandas.Categorical.from_codes(positions, pandas.Index(chosen))
        long["time"] = numpy.tile(self.times, len(runs) * len(chosen))
        long["value"] = values.ravel()
        return pandas.DataFrame(long, copy=False)

    def read(self, is_wanted: Callable[[str], bool]) -> Any:
        """An Arrow table of each run once, in the order of `summary.csv`."""
        import numpy
        import pandas
        import pyarrow

        if not self.paths:
            raise Error(f"{self.folder} has no finished runs")
        parts = []
        for path in self.paths:
            with self.open(path) as file:
                names = file.schema_arrow.names
                parts.append(file.read([name for name in names if is_wanted(name) or name in ("configuration", "run")]))
        table = pyarrow.concat_tables(parts)
        configurations = pandas.Index(self.keys).get_indexer(table["configuration"].to_numpy())
        places = configurations << 32 | table["run"].to_numpy()
        _, rows = numpy.unique(places, return_index=True)
        return table.take(rows)

    def open(self, path: Path) -> Any:
        import pyarrow
        from pyarrow.parquet import ParquetFile

        if path in self.held:
            return ParquetFile(pyarrow.BufferReader(self.held[path]))
        for place in (path, self.folder / "archive" / "runs" / path.name):
            if place.exists():
                return ParquetFile(place)
        raise Error(f"{self.folder} no longer shows these runs; run their scenario again, which reuses what is stored")
