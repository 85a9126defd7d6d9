//! Learners that stay stable off-policy with linear features.

#![cfg(feature = "code")]

mod emphatic_td;
mod gradient_td;

tdlab_plugin_api::export!(
    learner gradient_td::Gtd2.offers(gradient_td::GRADIENT_CITATION),
    learner gradient_td::Tdc.offers(gradient_td::GRADIENT_CITATION),
    learner gradient_td::Tdrc.offers(gradient_td::TDRC_CITATION),
    learner emphatic_td::EmphaticTd.offers(emphatic_td::CITATION),
);
