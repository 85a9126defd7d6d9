# The error of each strategy's choice against its budget on the grid world: figure 6 of the talk.
runs: 30
episodes: 20
environment: grid-world
learner: {use: n-step-td, alpha: 0.4}
measure: {metrics: [rmsve]}
select: {parameter: n, among: {from: 1, to: 32}, budget: 640}
strategy: [sdpsa, ocba, equal, race]
