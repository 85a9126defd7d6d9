# Choosing n and α together while learning, against the best fixed pair.
runs: 200
episodes: 500
environment: random-walk
learner: n-step-td
measure: {metrics: [rmse], every: 1}
select:
  mode: online
  among:
    n: [1, 2, 4, 8, 16, 32]
    alpha: [0.0125, 0.025, 0.05, 0.1, 0.2, 0.4, 0.8]
strategy: [race, sdpsa]
