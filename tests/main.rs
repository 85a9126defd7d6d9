//! End-to-end tests, through the real binary and real plugin libraries.

mod abi;
mod authoring;
mod battery;
#[cfg(target_os = "linux")]
mod cache;
mod control;
mod curves;
mod derived;
mod divergence;
mod docs;
mod editing;
mod extensions;
mod faults;
mod formats;
mod identities;
mod learning;
mod library;
mod limits;
#[cfg(unix)]
mod lost_plugins;
mod model_free;
mod more_methods;
mod nothing_lost;
mod optimal;
mod published;
mod report;
mod resuming;
mod revisions;
mod scenarios;
mod selection;
mod several;
mod slots;
#[cfg(unix)]
mod slurm;
mod statistics;
mod steering;
mod strategies;
mod studies;
mod support;
mod tables;
mod tools;
mod truth;
mod verdicts;
