# my-plugin beside the bundled OCBA.
runs: 50
episodes: 10
environment: random-walk
learner: {use: n-step-td, alpha: 0.4}
measure: {metrics: [rmse]}
select: {parameter: n, among: {from: 1, to: 16}, budget: 320}
strategy: [my-plugin, ocba]
