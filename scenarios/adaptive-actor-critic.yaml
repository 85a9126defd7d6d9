# An n-step actor-critic that finds its n while it learns to drive the mountain car.
runs: 50
episodes: 200
max_episode_steps: 2000
environment: mountain-car
learner: {use: n-step-actor-critic, alpha: 0.04, actor_alpha: [0.003, 0.01]}
measure: {every: 5}
select: {parameter: n, among: [1, 2, 3, 4, 6, 8, 12, 16, 24, 32], mode: online}
strategy: [race, sdpsa]
