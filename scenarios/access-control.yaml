# Differential Q-learning against α for each η on the queue of servers: the study of Wan, Naik and Sutton.
runs: 30
steps: 80_000
environment: access-control
learner:
  use: differential-q-learning
  alpha: [0.0015625, 0.00625, 0.025, 0.1, 0.4]
  eta: [0.125, 0.25, 0.5, 1, 2]
  epsilon: 0.1
measure: {metrics: [reward, policy-regret]}
