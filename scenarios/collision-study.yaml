# Ghiassian and Sutton's whole Collision study: eleven algorithms on their grid.
x-grids:
  - &alpha {from: 2^-18, to: 1, points: 19, scale: log}
  - &traces
    alpha: *alpha
    lambda: [0, 0.1, 0.2, 0.3, 0.5, 3/4, 7/8, 0.9, 15/16, 31/32, 63/64, 1]
  - &gradient
    <<: *traces
    beta: {ratio: {from: 2^-6, to: 2^8, points: 8, scale: log}, of: alpha}
runs: 50
steps: 20_000
environment: collision
learner:
  - {<<: *traces, use: td-lambda}
  - {<<: *gradient, use: tdc}   # They call it GTD(λ).
  - {<<: *gradient, use: gtd2}
  - {<<: *gradient, use: htd}
  - {<<: *gradient, use: proximal-gtd2}
  - {<<: *traces, use: tdrc}
  - {<<: *traces, use: emphatic-td}
  - {<<: *traces, use: emphatic-td, label: emphatic-td-beta, beta: {from: 0, to: 1, step: 0.2}}
  - {<<: *traces, use: tree-backup-lambda}
  - {<<: *traces, use: v-trace}
  # On this task ξ is twice their ζ, which has the values of λ.
  - {use: abtd, alpha: *alpha, xi: [0, 0.2, 0.4, 0.6, 1, 3/2, 7/4, 1.8, 15/8, 31/16, 63/32, 2]}
measure: {every: 400}
