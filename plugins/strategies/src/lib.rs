//! Strategies that choose n, or any other adjustable parameter.

mod equal;
mod fixed_n;
mod ocba;
mod sample;
mod sdpsa;

tdlab_plugin_api::export!(
    strategy sdpsa::Sdpsa,
    strategy ocba::Ocba,
    strategy equal::Equal,
    strategy fixed_n::FixedN,
);
