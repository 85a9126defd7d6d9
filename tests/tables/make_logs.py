"""Saves real Gymnasium logs in many forms. Prints each file's name, and the weights it should give."""

import itertools
import sys

import duckdb
import gymnasium
import numpy as np
import pandas as pd
import polars
from gymnasium.vector import AutoresetMode

ENVS = 3
MODES = {"next-step": AutoresetMode.NEXT_STEP, "same-step": AutoresetMode.SAME_STEP}
COLUMNS = ["env", "obs", "action", "reward", "next_obs", "terminated", "truncated"]


def single_log(name, steps, limit):
    env = gymnasium.make(name, max_episode_steps=limit)
    env.action_space.seed(0)
    obs, _ = env.reset(seed=0)
    rows = []
    for _ in range(steps):
        action = env.action_space.sample()
        next_obs, reward, terminated, truncated, _ = env.step(action)
        rows.append([0, obs, action, reward, next_obs, terminated, truncated])
        obs = env.reset()[0] if terminated or truncated else next_obs
    return pd.DataFrame(rows, columns=COLUMNS).drop(columns="env")


def vector_log(name, steps, limit, mode):
    envs = gymnasium.make_vec(name, ENVS, "sync", vector_kwargs={"autoreset_mode": mode}, max_episode_steps=limit)
    envs.action_space.seed(0)
    obs, _ = envs.reset(seed=0)
    rows = []
    for _ in range(steps // ENVS):
        actions = envs.action_space.sample()
        next_obs, rewards, terminated, truncated, _ = envs.step(actions)
        rows.extend(zip(range(ENVS), obs, actions, rewards, next_obs, terminated, truncated, strict=True))
        obs = next_obs
    return pd.DataFrame(rows, columns=COLUMNS)


def logs(name, steps, limit):
    yield "single", single_log(name, steps, limit)
    for kind, mode in MODES.items():
        yield kind, vector_log(name, steps, limit, mode)


def episodes_of(kind, frame):
    """Each environment's true steps, with the resets taken out."""
    for _, rows in frame.groupby(frame.get("env", np.zeros(len(frame)))):
        is_reset = False
        episode = []
        for row in rows.itertuples():
            if not is_reset and not (kind == "same-step" and row.truncated and not row.terminated):
                episode.append(row)
            is_reset = kind == "next-step" and (row.terminated or row.truncated)
            if row.terminated or row.truncated:
                yield episode
                episode = []
        yield episode


def td_lambda(episodes):
    """With Fourier features of two frequencies, over the range of the states in the log."""
    rows = [row for episode in episodes for row in episode]
    seen = np.array([row.obs for row in rows] + [row.next_obs for row in rows if not row.terminated], float)
    low, high = seen.min(axis=0), seen.max(axis=0)
    frequencies = np.array(list(itertools.product([0, 1], repeat=4)))

    def features(obs):
        return np.cos(np.pi * frequencies @ ((obs - low) / (high - low)))

    weights = np.zeros(16)
    for episode in episodes:
        trace = np.zeros(16)
        for row in episode:
            ahead = 0 if row.terminated else weights @ features(row.next_obs)
            trace = 0.9 * 0.8 * trace + features(row.obs)
            weights += 0.01 * (row.reward + 0.9 * ahead - weights @ features(row.obs)) * trace
    return weights


def save(stem, frame):
    frame.to_csv(f"{stem}.csv")
    frame.to_parquet(f"{stem}.parquet")
    return [f"{stem}.csv", f"{stem}.parquet"]


def spread(frame):
    """With a column for each number in an observation."""
    parts = [pd.DataFrame(np.stack(frame[name])).add_prefix(f"{name}_") for name in ["obs", "next_obs"]]
    return pd.concat([frame.drop(columns=["obs", "next_obs"]), *parts], axis=1)


def cart_pole():
    for kind, frame in logs("CartPole-v1", 3000, limit=25):
        frame["timestamp"] = pd.date_range("2020-01-01", periods=len(frame), freq="s")
        files = save(kind, frame) + save(f"{kind}-spread", spread(frame))
        if kind == "single":
            polars.read_parquet("single.parquet").write_parquet("polars.parquet", row_group_size=700)
            duckdb.sql("copy (from 'single-spread.parquet') to 'duckdb.parquet' (compression gzip)")
            files += ["polars.parquet", "duckdb.parquet"]
        weights = td_lambda(list(episodes_of(kind, frame)))
        for file in files:
            print(file, *weights)


def frozen_lake():
    for kind, frame in logs("FrozenLake-v1", 120_000, limit=20):
        for file in save(kind, frame):
            print(file, "")


{"cart-pole": cart_pole, "frozen-lake": frozen_lake}[sys.argv[1]]()
