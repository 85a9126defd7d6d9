# Choosing n while learning, with no model: race and SDPSA against the best fixed n.
runs: 200
episodes: 500
environment: random-walk
learner: {use: n-step-td, alpha: [0.05, 0.2, 0.4, 0.6]}
measure: {metrics: [rmse], every: 1}
select: {parameter: n, among: {from: 1, to: 32}, mode: online}
strategy:
  - race
  - {use: sdpsa, start: [2, 16]}
