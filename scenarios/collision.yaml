# Five off-policy methods on Ghiassian and Sutton's Collision task.
x-grid: &grid
  alpha: {from: 0.000244140625, to: 0.25, points: 11, scale: log}   # 2^-12 to 2^-2
  lambda: [0, 0.5, 0.9]
runs: 50
steps: 20_000
environment: collision
learner:
  - {<<: *grid, use: td-lambda}
  - {<<: *grid, use: emphatic-td}
  - {<<: *grid, use: tdc, beta: 0.005}
  - {<<: *grid, use: gtd2, beta: 0.005}
  - {<<: *grid, use: tdrc}
