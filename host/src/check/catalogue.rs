//! The checks that each kind of plugin gets.

use super::definition::Check;
use super::{environment, learner, strategy};
use crate::plugins::Kind;

pub(super) fn checks(kind: Kind) -> &'static [Check] {
    match kind {
        Kind::Environment => environment::CHECKS,
        Kind::Learner => learner::CHECKS,
        Kind::Strategy => strategy::CHECKS,
    }
}
