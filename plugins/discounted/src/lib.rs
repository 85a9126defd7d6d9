//! The textbook learners for discounted and episodic problems.

#![cfg(feature = "code")]

mod lstd_lambda;
mod monte_carlo;
mod n_step_td;
mod td_lambda;
mod true_online_td_lambda;

tdlab_plugin_api::export!(
    learner n_step_td::NStepTd,
    learner td_lambda::TdLambda,
    learner true_online_td_lambda::TrueOnlineTdLambda,
    learner monte_carlo::MonteCarlo,
    learner lstd_lambda::LstdLambda,
);
