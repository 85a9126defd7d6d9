# Two bundled learners on my-plugin.
runs: 50
episodes: 50
environment: {use: my-plugin, length: 10}
learner:
  - {use: td-lambda, lambda: 0.8, alpha: [0.01, 0.03, 0.1, 0.3]}
  - {use: n-step-td, n: 4, alpha: [0.01, 0.03, 0.1, 0.3]}
