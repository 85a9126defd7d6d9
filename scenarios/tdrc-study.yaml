# The five prediction problems of Ghiassian and others' TDRC paper, with one overall answer.
x-grids:
  - &plain
    alpha: {from: 2^-10, to: 1, points: 11, scale: log}
  - &gradient
    <<: *plain
    beta: {ratio: {from: 2^-6, to: 2^6, points: 13, scale: log}, of: alpha}
  - &walk
    environment: {use: random-walk, states: 5}
    policy: {target: [0.4, 0.6], behaviour: [0.5, 0.5]}
runs: 200
steps: 3000
problems:
  - {<<: *walk, label: tabular, features: tabular}
  - {<<: *walk, label: inverted, features: inverted}
  - {<<: *walk, label: dependent, features: dependent}
  - {label: boyan, environment: boyan-chain}
  - {label: baird, environment: baird}
learner:
  - {<<: *plain, use: td-lambda}
  - {<<: *plain, use: tdrc}
  - {<<: *gradient, use: tdc}
  - {<<: *gradient, use: gtd2}
  - {<<: *gradient, use: htd}
measure: {metrics: rmspbe}
