"""The progress bar."""

import sys
import time
from typing import Any

# A study that is over in less than this many seconds needs no bar.
DELAY = 0.5


class Bar:
    def __init__(self, is_wanted: bool | None) -> None:
        """By default it is shown on a terminal and in a notebook."""
        is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self.is_wanted = is_watched if is_wanted is None else is_wanted
        self.began = time.monotonic()
        self.bar: Any = None

    def show(self, title: str, share: float) -> None:
        if not self.is_wanted or time.monotonic() - self.began < DELAY:
            return
        from tqdm import tqdm

        share = min(share, 1.0)
        if self.bar is None or self.bar.desc != title:
            self.close()
            layout = "{desc} {bar} {percentage:.0f}%, {remaining} left"
            self.bar = tqdm(desc=title, total=1.0, initial=share, bar_format=layout, leave=False)
        self.bar.update(share - self.bar.n)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
