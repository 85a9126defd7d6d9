# n-step Sarsa against α for each n on the mountain car: Sutton and Barto's figure 10.4.
# The book plots steps, which are minus the return, against α × 8.
runs: 100
episodes: 50
max_episode_steps: 5000
environment: mountain-car
features: {use: tiles, tilings: 8, tiles: 8}
learner:
  use: n-step-sarsa
  alpha: {from: 0.0125, to: 0.2125, step: 0.0125}
  n: [1, 2, 4, 8, 16]
  epsilon: 0
