//! A paper's whole study in one scenario: its grids, its problems, its ranking and its tables.

mod grids;
mod overall;
mod problems;
mod ranking;
mod tables;
