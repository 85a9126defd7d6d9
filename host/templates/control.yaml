# my-plugin beside the bundled Q-learning.
runs: 50
episodes: 200
environment: cliff-walking
learner:
  - {use: my-plugin, lambda: 0.8, alpha: [0.05, 0.1, 0.2, 0.4]}
  - {use: q-learning, alpha: [0.05, 0.1, 0.2, 0.4]}
measure: {metrics: [return]}
