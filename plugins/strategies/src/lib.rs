//! Strategies that choose n, or any other adjustable parameter.

#![cfg(feature = "code")]

mod equal;
mod fixed_n;
mod ocba;
mod race;
mod rounds;
mod sample;
mod sdpsa;
mod space;

tdlab_plugin_api::export!(
    strategy sdpsa::Sdpsa.offers(sdpsa::CITATION),
    strategy ocba::Ocba.offers(ocba::CITATION),
    strategy race::Race,
    strategy equal::Equal,
    strategy fixed_n::FixedN,
);
