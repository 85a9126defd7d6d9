from collections.abc import Callable
from pathlib import Path

from tdlab._loading import Plugins
from tdlab._scenario import Source

VERSION: str

class Stored:
    folder: Path
    claim: str | None
    verdict: str
    shortfall: str | None
    reused: int
    computed: int
    figures: list[tuple[str, str, str]]
    run_files: list[Path]
    keys: list[int]
    swept: list[str]
    metrics: list[str]
    times: list[int]

def command(program: str, arguments: list[str]) -> int: ...
def run(
    source: Source,
    plugins: Plugins,
    out: Path | None,
    overwrites: bool,
    threads: int | None,
    show: Callable[[str, float], None],
) -> Stored: ...
def load(folder: Path, scratch: Path) -> Stored: ...
def solve(
    source: Source,
    plugins: Plugins,
    is_optimal: bool,
    show: Callable[[str, float], None],
) -> tuple[str, float | None]: ...
def compare(
    folders: list[Path],
    plugins: Plugins,
    baseline: str | None,
    ranking: tuple[str | None, float | None],
    show: Callable[[str, float], None],
) -> tuple[str, str]: ...
