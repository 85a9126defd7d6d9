# Early error against α for each λ, and for each η: the paper's Figure 2, centre and right.
x-grid: &grid
  use: differential-td-lambda
  alpha: [0.01, {from: 0.1, to: 1, step: 0.1}]
  alpha_decay: 0.9995
runs: 100
steps: 2000
environment: continuing-random-walk
learner:
  - {<<: *grid, label: centre, eta: 0.03, lambda: [0, 0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99]}
  - {<<: *grid, label: right, lambda: 0.7, eta: [0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1]}
