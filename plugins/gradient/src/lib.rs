//! Learners for off-policy experience with linear features.

#![cfg(feature = "code")]

mod abtd;
mod emphatic_td;
mod gradient_td;
mod htd;
mod proximal_gtd2;
mod tree_backup_lambda;
mod v_trace;

tdlab_plugin_api::export!(
    learner gradient_td::Gtd2.offers(gradient_td::GRADIENT_CITATION),
    learner gradient_td::Tdc.offers(gradient_td::GRADIENT_CITATION),
    learner gradient_td::Tdrc.offers(gradient_td::TDRC_CITATION),
    learner emphatic_td::EmphaticTd.offers(emphatic_td::CITATION),
    learner htd::Htd.offers(htd::CITATION),
    learner proximal_gtd2::ProximalGtd2.offers(proximal_gtd2::CITATION),
    learner tree_backup_lambda::TreeBackupLambda.offers(tree_backup_lambda::CITATION),
    learner v_trace::VTrace.offers(v_trace::CITATION),
    learner abtd::Abtd.offers(abtd::CITATION),
);
