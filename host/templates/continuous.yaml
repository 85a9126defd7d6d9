# Two bundled learners on my-plugin.
runs: 50
episodes: 100
environment: my-plugin
features: {use: tiles, tilings: 8, tiles: 8}
learner:
  - {use: sarsa-lambda, lambda: 0.9, alpha: [0.01, 0.02, 0.04]}
  - {use: n-step-sarsa, n: 4, alpha: [0.01, 0.02, 0.04]}
