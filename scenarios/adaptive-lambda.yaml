# Choosing λ while learning, with tile features that cannot represent the true values.
runs: 50
episodes: 100
environment: grid-world
features: {use: tiles, tilings: 4, tiles: 4}
learner: {use: td-lambda, alpha: [0.002, 0.01]}
measure: {metrics: [rmsve], every: 1}
select: {parameter: lambda, among: [0, 0.4, 0.6, 0.8, 0.9, 0.95, 0.975, 0.99, 1], mode: online}
strategy: [race, sdpsa]
