# Learning curves for three values of λ, each at its best: the paper's Figure 2, left.
x-grid: &grid
  use: differential-td-lambda
  alpha: [0.01, {from: 0.1, to: 1, step: 0.1}]
  eta: [0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1]
  alpha_decay: 0.9995
runs: 100
steps: 10_000
environment: continuing-random-walk
learner:
  - {<<: *grid, lambda: 0, label: λ = 0}
  - {<<: *grid, lambda: 0.7, label: λ = 0.7}
  - {<<: *grid, lambda: 0.99, label: λ = 0.99}
