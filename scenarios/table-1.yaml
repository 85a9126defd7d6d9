# Time and error of OCBA and SDPSA for three step sizes: the talk's Table 1, on our grid world.
runs: 10
episodes: 20
environment: grid-world
learner: {use: n-step-td, alpha: [0.6, 0.4, 0.2]}
measure: {metrics: [rmsve]}
select: {parameter: n, among: {from: 1, to: 32}, budget: 3200}
strategy: [ocba, sdpsa]
