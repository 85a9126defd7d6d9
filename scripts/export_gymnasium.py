#!/usr/bin/env python3
"""Export a Gymnasium toy-text environment as a table for tdlab's `finite-mdp`.

    python scripts/export_gymnasium.py FrozenLake-v1 lake.csv
    python scripts/export_gymnasium.py CliffWalking-v1 cliff.csv --options '{"is_slippery": true}'

It prints the line to put in a scenario. Needs `pip install gymnasium`.
"""

import argparse
import csv
import json
import sys
from typing import Any

import gymnasium


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("environment")
    parser.add_argument("file")
    parser.add_argument("--options", type=json.loads, default={}, help="arguments of gymnasium.make, as JSON")
    arguments = parser.parse_args()

    model: Any = gymnasium.make(arguments.environment, **arguments.options).unwrapped
    if not hasattr(model, "P"):
        sys.exit(f"{arguments.environment} has no table of transitions")
    starts = {state: chance for state, chance in enumerate(model.initial_state_distrib) if chance > 0}
    if len(set(starts.values())) > 1:
        sys.exit("its first states are not equally likely, which finite-mdp's `start` needs")

    with open(arguments.file, "w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["state", "action", "probability", "next_state", "reward", "terminated"])
        for state, actions in model.P.items():
            for action, outcomes in actions.items():
                table.writerows([state, action, *outcome] for outcome in outcomes)
    print(f"environment: {{use: finite-mdp, file: {json.dumps(arguments.file)}, start: {list(starts)}}}")


if __name__ == "__main__":
    main()
