"""Tables on their way between pandas and the host. pandas is slow to import, so that waits until it is used."""

from __future__ import annotations

import io
from contextlib import suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas

# These hold a user's words, even where those look like numbers.
TEXT_COLUMNS = ("label", "learner", "strategy", "problem")
# The mark by which the host keeps a spreadsheet from taking text for a formula.
FORMULA_GUARD = r"^'(\s*[=+\-@])"


def is_frame(value: Any) -> bool:
    """Whether it is a table of pandas, Polars or Arrow."""
    return not isinstance(value, type) and hasattr(value, "columns") and hasattr(value, "shape")


def to_parquet(table: Any) -> bytes:
    import numpy
    import pandas
    import pyarrow
    import pyarrow.parquet

    if not is_frame(table):
        is_series = isinstance(table, pandas.Series)
        table = pandas.DataFrame(table if is_series else numpy.asarray(table))
    columns = from_pandas(table) if isinstance(table, pandas.DataFrame) else pyarrow.table(table)
    out = io.BytesIO()
    pyarrow.parquet.write_table(columns, out, compression="none")
    return out.getvalue()


def column_name(number: Any) -> str:
    return f"column_{number}"


def from_pandas(frame: pandas.DataFrame) -> Any:
    import pandas
    import pyarrow

    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(drop=set(frame.index.names) <= set(frame.columns))
    elif not frame.index.equals(pandas.RangeIndex(len(frame))):
        # It may name the states. Under this name, the host judges it as it does in a saved frame.
        frame = frame.reset_index(names=[f"__index_level_{level}__" for level in range(frame.index.nlevels)])
    columns = [to_arrow(frame.iloc[:, position]) for position in range(frame.shape[1])]
    names = [name if isinstance(name, str) else column_name(name) for name in frame.columns]
    return pyarrow.table(columns, names=names)


def to_arrow(column: pandas.Series) -> Any:
    """What Parquet has no column for, such as 0, 1 and "goal" together, becomes text as it would in CSV."""
    import pandas
    import pyarrow

    if isinstance(column.dtype, pandas.CategoricalDtype | pandas.SparseDtype | pandas.IntervalDtype):
        column = column.astype(object)
    with suppress(pyarrow.ArrowException):
        array = pyarrow.array(column)
        # Arrow takes a dict for a structure, and Parquet has none without fields.
        if "struct<>" not in str(array.type):
            return array
    return pyarrow.array(column.map(str, na_action="ignore"))


def policy_frame(chances: Any) -> pandas.DataFrame:
    """A row for each state and action, from an array of states by actions."""
    import numpy
    import pandas

    states, actions = numpy.nonzero(chances)
    return pandas.DataFrame({"state": states, "action": actions, "probability": chances[states, actions]})


def read_csv(csv: bytes) -> pandas.DataFrame:
    """One of the host's tables. Arrow reads it, as not every pandas reads a number to its last digit."""
    import pyarrow
    import pyarrow.csv

    types = dict.fromkeys(TEXT_COLUMNS, pyarrow.string())
    table = pyarrow.csv.read_csv(
        io.BytesIO(csv),
        parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True),
        convert_options=pyarrow.csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
    )
    frame = table.to_pandas()
    for column in table.schema:
        if pyarrow.types.is_null(column.type):
            frame[column.name] = float("nan")
        elif pyarrow.types.is_string(column.type) and frame[column.name].notna().any():
            frame[column.name] = frame[column.name].str.replace(FORMULA_GUARD, r"\1", regex=True)
    return frame
