# Choosing among 160 pairs of n and α with 400 trials.
runs: 100
episodes: 10
environment: random-walk
learner: n-step-td
measure: {metrics: [rmse]}
select:
  among:
    n: {from: 1, to: 16}
    alpha: {from: 0.1, to: 1, step: 0.1}
  budget: 400
  reference_runs: 3000
strategy: [race, sdpsa, ocba, equal]
