"""A run leaves the interpreter free, and stops when it is told to."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import tdlab

PROGRAM = """
import threading, time, tdlab

class Endless(tdlab.Learner):
    def start(self):
        open("hanging", "w").close()

    def update(self, step):
        while True:
            pass

long = {"runs": 100_000, "steps": 1_000_000, "environment": "random-walk", "learner": "td-lambda"}
hanging = {"runs": 2, "steps": 10, "environment": "random-walk", "learner": [Endless, "td-lambda"]}

def count():
    global ticks
    while True:
        ticks += 1
        time.sleep(0.001)

ticks = 0
threading.Thread(target=count, daemon=True).start()
try:
    tdlab.run(%s, threads=2, progress=True)
except KeyboardInterrupt:
    print("interrupted", ticks > 100)
print(tdlab.run({"episodes": 1, "runs": 2, "environment": "random-walk", "learner": "td-lambda"}, out="next").computed)
"""


def interrupt(scenario, is_ready):
    arguments = [sys.executable, "-c", PROGRAM % scenario]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        while not is_ready() and process.poll() is None:
            time.sleep(0.05)
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        try:
            printed, logged = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, printed) == (0, "interrupted True\n2\n"), logged
    assert "finished runs are kept" in logged
    return logged


def test_ctrl_c_keeps_finished_runs_and_the_interpreter():
    logged = interrupt("long", lambda: any(Path("results/scenario/runs").glob("*")))
    assert "%," in logged
    assert 0 < len(tdlab.load("results/scenario").runs) < 100_000


def test_ctrl_c_reaches_python_code_that_never_returns():
    logged = interrupt("hanging", Path("hanging").exists)
    assert "failed" not in logged
    assert len(tdlab.load("results/scenario").runs) == 2


def test_a_thread_count_below_one_is_refused():
    with pytest.raises(tdlab.Refusal, match="at least 1"):
        tdlab.run({}, threads=0)
