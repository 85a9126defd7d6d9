# SDPSA, OCBA, race and a fixed n side by side, choosing n for n-step TD on the random walk.
runs: 50
episodes: 10
environment: {use: random-walk, states: 19}
learner: {use: n-step-td, alpha: [0.2, 0.4, 0.6]}
measure: {metrics: [rmse]}
select:
  parameter: n
  among: {from: 1, to: 32}
  budget: 3200
strategy:
  - {use: sdpsa, start: 16}
  - {use: ocba}
  - {use: race}
  - {use: fixed-n, n: 4}
