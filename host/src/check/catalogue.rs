//! The checks that each kind of plugin gets.

use super::definition::Check;
use super::{control, environment, learner, strategy};
use crate::plugins::Kind;

pub(super) fn checks(kind: Kind, acts: bool) -> &'static [Check] {
    match kind {
        Kind::Environment => environment::CHECKS,
        Kind::Learner if acts => control::CHECKS,
        Kind::Learner => learner::CHECKS,
        Kind::Strategy => strategy::CHECKS,
    }
}
