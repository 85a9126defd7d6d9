#!/usr/bin/env bash
# Builds target/tdlab-VERSION-PLATFORM.tar.gz: the binary, which needs nothing else, the manual, and
# the sources that the manual points to.
set -euo pipefail
cd "$(dirname "$0")/.."

cargo build --release --locked
name=$(target/release/tdlab --version | tr ' ' -)-$(rustc --print host-tuple)
stage=$(mktemp -d)
trap 'rm -r "$stage"' EXIT
mkdir "$stage/$name"
cp -R target/release/tdlab README.md CHANGELOG.md LICENSE-* docs examples plugin-api plugins scenarios scripts \
  "$stage/$name"
tar -C "$stage" -czf "target/$name.tar.gz" "$name"
echo "target/$name.tar.gz"
