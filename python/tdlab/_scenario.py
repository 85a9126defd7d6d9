"""A scenario of Python objects, as the JSON and the tables that the host reads."""

import json
import math
import os
from collections.abc import Iterable, Mapping
from typing import Any

from tdlab import _tables
from tdlab.errors import Refusal
from tdlab.plugin import Plugin

Scenario = Mapping[str, Any] | str | os.PathLike[str]

POLICY_KEYS = ("target", "behaviour", "behavior")
# A dict may hold itself, so the walk must stop somewhere. The host's own limit is lower.
MOST_NESTING = 100


class Source:
    def __init__(self, scenario: Scenario, changes: Mapping[str, Any]) -> None:
        self.path: str | None = None
        self.json = ""
        # Each under the name that the JSON has in its place.
        self.tables: list[tuple[str, bytes]] = []
        self.classes: list[type[Plugin]] = []
        if isinstance(scenario, Mapping):
            self.json = json.dumps(self.plain(scenario, ()))
        elif isinstance(scenario, str | os.PathLike):
            self.path = os.fspath(scenario)
        else:
            raise Refusal(f"a scenario is a dict or a path, not a {type(scenario).__name__}")
        self.assignments = [self.assignment(keys, value) for keys, value in changes.items()]

    def assignment(self, keys: str, value: Any) -> str:
        """As `--set` takes it."""
        plain = self.plain(value, ("set", *keys.split(".")))
        return f"{keys}={json.dumps(plain, ensure_ascii=False)}"

    def plain(self, value: Any, path: tuple[str | int, ...]) -> Any:
        """What JSON can hold, for the value that these keys and positions lead to."""
        if len(path) > MOST_NESTING:
            raise Refusal("the scenario has too many levels of nesting")
        key = next((part for part in reversed(path) if isinstance(part, str)), "")
        dimensions = getattr(value, "ndim", None)
        if isinstance(value, type) and issubclass(value, Plugin):
            self.classes.append(value)
            return value.name
        if key in POLICY_KEYS and dimensions == 2 and not _tables.is_frame(value):
            return self.hold(_tables.policy_frame(value), path)
        if key == "features" and "columns" not in path and (_tables.is_frame(value) or dimensions == 2):
            return self.features(value, path)
        if _tables.is_frame(value) or (key == "file" and dimensions):
            return self.hold(value, path)
        if key == "start" and dimensions == 1 and hasattr(value, "to_dict"):
            # A pandas Series of chances, by state.
            return self.plain(value.to_dict(), path)
        if dimensions is not None:
            return self.plain(value.tolist(), path)
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, float) and not math.isfinite(value):
            return str(value)
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, Mapping):
            return {key_text(key): self.plain(item, (*path, key_text(key))) for key, item in value.items()}
        if isinstance(value, set | frozenset):
            value = sorted(value)
        if isinstance(value, Iterable):
            return [self.plain(item, (*path, position)) for position, item in enumerate(value)]
        hint = "; give the class itself, and not an instance" if isinstance(value, Plugin) else ""
        if hasattr(value, "unwrapped"):
            hint = '; register it with Gymnasium, and write {"use": "gymnasium", "id": its id}'
        raise Refusal(f"{dotted(path)}: a scenario cannot hold a {type(value).__name__}{hint}")

    def features(self, table: Any, path: tuple[str | int, ...]) -> dict[str, Any]:
        entry: dict[str, Any] = {"use": "file", "file": self.hold(table, path)}
        if not _tables.is_frame(table):
            # No column of an array says which state its row is for, even if it counts 0, 1, 2.
            entry["columns"] = {"features": [_tables.column_name(number) for number in range(table.shape[1])]}
        return entry

    def hold(self, table: Any, path: tuple[str | int, ...]) -> str:
        name = dotted(path)
        self.tables.append((name, _tables.to_parquet(table)))
        return name


def key_text(key: Any) -> str:
    # `lambda` is Python's own word, so `dict(lambda_=0.9)` must do.
    return "lambda" if key == "lambda_" else str(key)


def dotted(path: tuple[str | int, ...]) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(".")
