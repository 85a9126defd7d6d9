"""A guard against the commonest slip in NumPy: a sum or a maximum that runs over the lanes too.

It gives numbers that look fine. So at first one lane of a bank is also run alone, and the two are compared.
If they differ the bank fails, and the host then runs each of its configurations alone.
"""

import numpy as np

from tdlab.errors import Error
from tdlab.lanes import Array

# The steps for which a bank is watched.
STEPS = 1000
# Rounding may differ with the number of lanes, and grows in a run that diverges.
TOLERANCE = 1e-6
HUGE = 1e6


def compare(together: Array, alone: Array) -> None:
    size = np.abs(alone).max()
    if size < HUGE and not np.abs(together - alone).max() <= TOLERANCE * size:
        raise Error(
            "a lane learns otherwise beside others than alone, so each is run alone, which is slow; "
            "does a sum, a mean or a maximum lack its `axis`?"
        )


def of_lane(value: object, lane: int) -> object:
    """One lane's part of a parameter's value."""
    return value[lane : lane + 1] if isinstance(value, np.ndarray) else value
