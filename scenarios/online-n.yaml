# Choosing n while learning, with no model: race, SDPSA and fixed n over 500 episodes.
runs: 200
episodes: 500
environment: random-walk
learner: {use: n-step-td, alpha: [0.2, 0.4, 0.6]}
measure: {metrics: [rmse], every: 1}
select:
  parameter: n
  among: {from: 1, to: 32}
  mode: online
  segment: 1
  objective: return-error
strategy:
  - race
  - {use: sdpsa, start: 16}
  - {use: fixed-n, n: 4}
