# Baird's counterexample: off-policy TD diverges, and gradient TD does not.
runs: 100
steps: 1000
environment: baird
learner:
  - {use: td-lambda, alpha: 0.01}
  - {use: tdc, alpha: 0.005, beta: 0.05}
  - {use: gtd2, alpha: 0.005, beta: 0.05}
  - {use: tdrc, alpha: 0.005}
measure: {metrics: [rmspbe, rmsve]}
