//! Learners for continuing problems without a discount.

#![cfg(feature = "code")]

mod average_cost_td_lambda;
mod differential_gq;
mod differential_n_step_td;
mod differential_td_lambda;
mod differential_tree_backup_lambda;
mod differential_true_online_td_lambda;

tdlab_plugin_api::export!(
    learner differential_td_lambda::DifferentialTdLambda.offers(differential_td_lambda::CITATION),
    learner average_cost_td_lambda::AverageCostTdLambda.offers(average_cost_td_lambda::CITATION),
    learner differential_n_step_td::DifferentialNStepTd,
    learner differential_true_online_td_lambda::DifferentialTrueOnline,
    learner differential_tree_backup_lambda::DifferentialTreeBackup,
    learner differential_gq::DifferentialGq.offers(differential_gq::CITATION),
);
