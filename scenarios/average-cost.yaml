# Differential TD(λ) against Average-Cost TD(λ), each over the same grid.
x-grid: &grid
  alpha: [0.01, 0.03, 0.1, 0.2, 0.4, 0.8]
  eta: [0.001, 0.01, 0.03, 0.1, 0.3, 1]
  lambda: [0, 0.4, 0.7, 0.9]
  alpha_decay: 0.9995
runs: 100
steps: 10_000
environment: continuing-random-walk
learner:
  - {<<: *grid, use: differential-td-lambda}
  - {<<: *grid, use: average-cost-td-lambda}
measure: {metrics: [rmsve-tvr, reward-rate-error]}
