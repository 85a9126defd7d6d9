# Sarsa, Expected Sarsa and Q-learning against α on the cliff: Sutton and Barto's figure 6.3.
# These are its interim scores. For the asymptotic ones, add --set episodes=100000 --set runs=10.
x-grid: &grid
  alpha: {from: 0.1, to: 1, step: 0.05}
  epsilon: 0.1
runs: 1000
episodes: 100
environment: cliff-walking
learner:
  - {<<: *grid, use: sarsa-lambda, label: sarsa}
  - {<<: *grid, use: expected-sarsa}
  - {<<: *grid, use: q-learning}
