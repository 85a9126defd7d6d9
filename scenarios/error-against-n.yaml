# The error of n-step TD against n on the random walk: figure 3 of the SDPSA talk.
runs: 2000
episodes: 10
environment: random-walk
learner: {use: n-step-td, alpha: [0.2, 0.4, 0.6], n: {from: 1, to: 32}}
measure: {metrics: [rmse, return-error, td-error]}
