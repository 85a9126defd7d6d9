//! Learners that stay stable off-policy with linear features.

#![cfg(feature = "code")]

mod emphatic_td;
mod gradient_td;

tdlab_plugin_api::export!(
    learner gradient_td::Gtd2,
    learner gradient_td::Tdc,
    learner gradient_td::Tdrc,
    learner emphatic_td::EmphaticTd,
);
