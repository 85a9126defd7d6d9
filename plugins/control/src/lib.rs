//! The learners that choose their actions.

#![cfg(feature = "code")]

mod actor;
mod actor_critic;
mod differential_actor_critic;
mod differential_q_lambda;
mod differential_q_learning;
mod differential_sarsa_lambda;
mod expected_sarsa;
mod n_step_actor_critic;
mod n_step_sarsa;
mod n_step_tree_backup;
mod q_lambda;
mod q_learning;
mod sarsa_lambda;
mod traces;
mod true_online_sarsa_lambda;

tdlab_plugin_api::export!(
    control sarsa_lambda::SarsaLambda.offers(sarsa_lambda::CITATION),
    control true_online_sarsa_lambda::TrueOnlineSarsaLambda.offers(true_online_sarsa_lambda::CITATION),
    control n_step_sarsa::NStepSarsa.offers(n_step_sarsa::CITATION),
    control q_learning::QLearning.offers(q_learning::CITATION),
    control expected_sarsa::ExpectedSarsa.offers(expected_sarsa::CITATION),
    control q_lambda::QLambda.offers(q_lambda::CITATION),
    control n_step_tree_backup::NStepTreeBackup.offers(n_step_tree_backup::CITATION),
    control differential_q_learning::DifferentialQLearning.offers(differential_q_learning::CITATION),
    control differential_sarsa_lambda::DifferentialSarsaLambda.offers(differential_sarsa_lambda::CITATION),
    control differential_q_lambda::DifferentialQLambda.offers(differential_q_lambda::CITATION),
    control actor_critic::ActorCritic.offers(actor_critic::CITATION),
    control differential_actor_critic::DifferentialActorCritic.offers(differential_actor_critic::CITATION),
    control n_step_actor_critic::NStepActorCritic.offers(n_step_actor_critic::CITATION),
);
