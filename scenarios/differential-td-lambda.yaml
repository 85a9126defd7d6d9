# The whole study of the Differential TD(λ) paper: 880 settings, 100 runs, 10,000 steps.
runs: 100
steps: 10_000
environment: {use: continuing-random-walk, states: 19}
learner:
  use: differential-td-lambda
  alpha: [0.01, {from: 0.1, to: 1, step: 0.1}]
  eta: [0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1]
  lambda: [0, 0.2, {from: 0.4, to: 0.9, step: 0.1}, 0.95, 0.99]
  alpha_decay: 0.9995   # the paper does not state it; this matches the authors' poster
measure: {metrics: [rmsve-tvr, reward-rate-error]}
