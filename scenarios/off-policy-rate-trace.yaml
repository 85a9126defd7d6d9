# Off-policy Differential TD(λ) diverges even with a table, and a trace for the rate cures it.
x-learner: &learner {use: differential-td-lambda, alpha: 0.001, eta: 1, lambda: 0.9}
runs: 50
steps: 200_000
environment: {use: continuing-random-walk, states: 5}
policy: {target: [0.5, 0.5], behaviour: [0.7, 0.3]}
learner:
  - {<<: *learner, rate_trace: true, label: with the rate trace}
  - {<<: *learner, rate_trace: false, label: as in the paper}
measure: {metrics: [rmsve-tvr, reward-rate-error]}
