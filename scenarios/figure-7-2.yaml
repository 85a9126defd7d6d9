# n-step TD against α for each n: Sutton and Barto's figure 7.2.
runs: 500
episodes: 10
environment: random-walk
learner:
  use: n-step-td
  alpha: {from: 0, to: 1, step: 0.025}
  n: {from: 1, to: 512, points: 10, scale: log}
measure: {metrics: [rmse]}
