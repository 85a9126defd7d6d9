# Four kinds of trace for Sarsa(λ) against α on the mountain car: after Sutton and Barto's figure 12.11.
# The book plots α × 8. In place of its trace that clears the other actions, this has Watkins's Q(λ).
x-grid: &grid
  alpha: {from: 0.025, to: 0.25, step: 0.025}
  lambda: 0.9
  epsilon: 0
runs: 100
episodes: 20
max_episode_steps: 5000
environment: mountain-car
features: {use: tiles, tilings: 8, tiles: 8}
learner:
  - {<<: *grid, use: true-online-sarsa-lambda}
  - {<<: *grid, use: sarsa-lambda, trace: replacing, label: replacing}
  - {<<: *grid, use: sarsa-lambda, trace: accumulating, label: accumulating}
  - {<<: *grid, use: q-lambda, trace: replacing}
