# The two papers together: choosing n for n-step Differential TD under average reward.
runs: 50
steps: 2000
environment: continuing-random-walk
learner: {use: differential-n-step-td, alpha: 0.2, eta: 0.03}
measure: {metrics: [rmsve-tvr], every: 200}
select: {parameter: n, among: {from: 1, to: 32}, budget: 400}
strategy: [race, sdpsa, ocba]
