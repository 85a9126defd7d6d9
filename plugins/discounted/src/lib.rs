//! Learners for discounted and episodic problems.

#![cfg(feature = "code")]

mod centered_td;
mod lstd_lambda;
mod monte_carlo;
mod n_step_td;
mod td_lambda;
mod tidbd;
mod true_online_td_lambda;

tdlab_plugin_api::export!(
    learner n_step_td::NStepTd.offers(n_step_td::CITATION),
    learner td_lambda::TdLambda.offers(td_lambda::CITATION),
    learner true_online_td_lambda::TrueOnlineTdLambda.offers(true_online_td_lambda::CITATION),
    learner monte_carlo::MonteCarlo.offers(monte_carlo::CITATION),
    learner lstd_lambda::LstdLambda.offers(lstd_lambda::CITATION),
    learner centered_td::CenteredTd.offers(centered_td::CITATION),
    learner tidbd::Tidbd.offers(tidbd::CITATION),
);
