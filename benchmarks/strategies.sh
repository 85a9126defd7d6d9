#!/usr/bin/env bash
# The tables of docs/choosing-n.md: about ten minutes on two cores. Results go to results/strategies.
set -euo pipefail
tdlab=${TDLAB:-target/release/tdlab}

measure() {
  "$tdlab" run scenarios/optimal-n.yaml --out "results/strategies/$1" --quiet "${@:2}" | sed '/^Mean/,$d'
}
walk=(--set runs=200 --set select.reference_runs=20000)
grid=(--set runs=50 --set environment=grid-world --set episodes=20 --set measure.metrics=rmsve)
short=(--set select.budget=400 --set 'strategy=[race, sdpsa, ocba, equal]')
starts=(--set 'strategy=[{use: sdpsa, start: [2, 16, 32]}, ocba]')
model_free=(--set select.objective=return-error)

measure walk-400 "${walk[@]}" "${short[@]}"
measure walk-3200 "${walk[@]}" "${starts[@]}"
measure walk-return-error-400 "${walk[@]}" "${short[@]}" "${model_free[@]}"
measure walk-return-error-3200 "${walk[@]}" --set 'strategy=[sdpsa, ocba]' "${model_free[@]}"
"$tdlab" run scenarios/online-n.yaml --out results/strategies/online --quiet | sed '/^Mean/,$d'
"$tdlab" run scenarios/online-n.yaml --out results/strategies/online-default --quiet \
  --set select.objective=null --set strategy=race | sed '/^Mean/,$d'
measure grid-400 "${grid[@]}" "${short[@]}"
measure grid-3200 "${grid[@]}" "${starts[@]}"
