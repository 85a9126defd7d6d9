//! abi_stable compares package names too, so this crate goes by the name of the one that it copies.

fn main() {
    println!("cargo::rustc-env=CARGO_PKG_NAME=tdlab-plugin-api");
}
