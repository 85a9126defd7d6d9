#!/usr/bin/env bash
# Builds a release into target/dist: the wheel, and tdlab-VERSION-PLATFORM.tar.gz. That holds the binary,
# which needs nothing else, the manual, and the sources that the manual points to.
set -euo pipefail
cd "$(dirname "$0")/.."

dist=$PWD/target/dist
platform=$(rustc --print host-tuple)
# Another linker makes cargo build everything again, so a release has a folder of its own.
export CARGO_TARGET_DIR=$PWD/target/for-release
export TDLAB_BUNDLE_FOLDER=$CARGO_TARGET_DIR/bundle

python3 -m venv "$CARGO_TARGET_DIR/python"
export PATH=$CARGO_TARGET_DIR/python/bin:$PATH
pip install --quiet 'maturin>=1.9.4,<2' ziglang==0.17.1

# Clusters often have an older glibc than the machine that builds. The bundled plugins inherit these too.
if [[ $platform == *-linux-gnu ]]; then
  export CC=$PWD/scripts/zig-cc
  export "CARGO_TARGET_$(tr a-z- A-Z_ <<<"$platform")_LINKER=$CC"
fi

rm -rf "$dist"
maturin build --release --out "$dist"
# Naming the wheel's package gives the dependencies the same features, so that they are built once.
cargo build --release --locked --package tdlab --package tdlab-python --bin tdlab

binary=$CARGO_TARGET_DIR/release/tdlab
name=$("$binary" --version | tr ' ' -)-$platform
stage=$(mktemp -d)
trap 'rm -r "$stage"' EXIT
mkdir "$stage/$name"
cp -R "$binary" README.md CHANGELOG.md LICENSE-* docs examples plugin-api plugins scenarios scripts "$stage/$name"
tar -C "$stage" -czf "$dist/$name.tar.gz" "$name"
ls "$dist"/*
