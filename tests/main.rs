//! End-to-end tests, through the real binary and real plugin libraries.

mod divergence;
mod identities;
mod learning;
mod published;
mod scenarios;
mod support;
mod tables;
mod truth;
