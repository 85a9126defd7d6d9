# Choosing λ for Differential TD(λ), by observed returns alone.
runs: 50
steps: 2000
environment: continuing-random-walk
learner: {use: differential-td-lambda, alpha: 0.3, eta: 0.03}
measure: {metrics: [rmsve-tvr], every: 200}
select:
  parameter: lambda
  among: {from: 0, to: 0.95, step: 0.05}
  budget: 400
  objective: return-error
strategy: [race, sdpsa, ocba]
