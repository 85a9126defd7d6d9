# my-plugin beside the bundled TD(λ).
runs: 50
episodes: 10
environment: random-walk
learner:
  - {use: my-plugin, lambda: 0.8, alpha: [0.1, 0.2, 0.3, 0.4, 0.5]}
  - {use: td-lambda, lambda: 0.8, alpha: [0.1, 0.2, 0.3, 0.4, 0.5]}
measure: {metrics: [rmse]}
