# True online TD(λ) and TD(λ) against α for each λ: Sutton and Barto's figures 12.8 and 12.6.
x-grid: &grid
  alpha: {from: 0, to: 1, step: 0.025}
  lambda: [0, 0.4, 0.8, 0.9, 0.95, 0.975, 0.99, 1]
runs: 500
episodes: 10
environment: random-walk
learner:
  - {<<: *grid, use: true-online-td-lambda}
  - {<<: *grid, use: td-lambda}
measure: {metrics: [rmse]}
