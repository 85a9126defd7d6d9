#!/usr/bin/env bash
# The tables of docs/choosing-n.md: about half an hour on two cores. Results go to results/strategies.
# With a word, only the measurements whose names have it.
set -euo pipefail
tdlab=${TDLAB:-target/release/tdlab}
only=${1:-}

# A name, a bundled scenario, and options.
measure() {
  [[ $1 == *"$only"* ]] || return 0
  echo "== $1"
  "$tdlab" run "scenarios/$2.yaml" --out "results/strategies/$1" --quiet "${@:3}" | sed '/^Mean/,$d'
}
walk=(--set runs=200 --set select.reference_runs=20000)
grid=(--set runs=50 --set environment=grid-world --set episodes=20 --set measure.metrics=rmsve)
short=(--set select.budget=400 --set 'strategy=[race, sdpsa, ocba, equal]')
starts=(--set 'strategy=[{use: sdpsa, start: [2, 16, 32]}, ocba]')
model_free=(--set select.objective=return-error)
cliff=(--set environment=cliff-walking --set max_episode_steps=500 --set learner.alpha=0.1)

measure trials-walk-400 optimal-n "${walk[@]}" "${short[@]}"
measure trials-walk-3200 optimal-n "${walk[@]}" "${starts[@]}"
measure trials-return-error-400 optimal-n "${walk[@]}" "${short[@]}" "${model_free[@]}"
measure trials-return-error-3200 optimal-n "${walk[@]}" --set 'strategy=[sdpsa, ocba]' "${model_free[@]}"
measure trials-grid-400 optimal-n "${grid[@]}" "${short[@]}"
measure trials-grid-3200 optimal-n "${grid[@]}" "${starts[@]}"
measure trials-lambda choosing-lambda
measure trials-pairs choosing-n-and-alpha

in_trials=(--set runs=30 --set select.mode=trials --set 'select.among={from: 1, to: 32}')
car=("${in_trials[@]}" --set episodes=20 --set select.reference_runs=500)
short_cliff=("${in_trials[@]}" "${cliff[@]}" --set episodes=100 --set select.reference_runs=1000)
by_race=(--set select.budget=400 --set strategy=race)
by_ocba=(--set select.budget=1600 --set strategy=ocba)
measure actor-car-race adaptive-actor-critic "${car[@]}" "${by_race[@]}"
measure actor-car-ocba adaptive-actor-critic "${car[@]}" "${by_ocba[@]}"
measure actor-cliff-race adaptive-actor-critic "${short_cliff[@]}" "${by_race[@]}"
measure actor-cliff-ocba adaptive-actor-critic "${short_cliff[@]}" "${by_ocba[@]}"

measure online-walk online-n
measure online-pairs online-n-and-alpha
measure online-tiles online-n --set environment=grid-world --set episodes=100 --set measure.metrics=rmsve \
  --set 'features={use: tiles, tilings: 4, tiles: 4}' --set 'learner.alpha=[0.002, 0.01, 0.05]' \
  --set 'strategy=[race, sdpsa]'
measure online-tiles-lambda adaptive-lambda
measure online-differential choosing-lambda --set runs=200 --set steps=20000 --set measure.every=100 \
  --set 'select={parameter: lambda, among: {from: 0, to: 0.95, step: 0.05}, mode: online}' \
  --set 'learner.alpha=[0.03, 0.1, 0.3]' --set 'strategy=[race, sdpsa]'
measure online-car adaptive-actor-critic --set runs=200
measure online-cliff adaptive-actor-critic --set runs=200 "${cliff[@]}" --set episodes=500
