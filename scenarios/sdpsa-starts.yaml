# SDPSA on the grid world from n = 2 and n = 16: figures 4 and 5 of the talk.
runs: 30
episodes: 20
environment: grid-world
learner: {use: n-step-td, alpha: 0.4}
measure: {metrics: [rmsve]}
select: {parameter: n, among: {from: 1, to: 32}, budget: 400}
strategy:
  - {use: sdpsa, start: 2}
  - {use: sdpsa, start: 16}
  - {use: sdpsa, start: 16, update: printed, label: as printed}
