//! The bundled environments.

#![cfg(feature = "code")]

mod baird;
mod boyan_chain;
mod collision;
mod finite_mdp;
mod grid_world;
mod mountain_car;
mod random_mdp;
mod random_walk;
mod trajectory;
mod two_loop;

tdlab_plugin_api::export!(
    environment random_walk::RandomWalk,
    environment random_walk::ContinuingRandomWalk,
    environment grid_world::GridWorld,
    environment two_loop::TwoLoop,
    environment baird::Baird,
    environment boyan_chain::BoyanChain,
    environment collision::Collision,
    environment random_mdp::RandomMdp,
    environment mountain_car::MountainCar,
    environment finite_mdp::FiniteMdp,
    environment trajectory::Trajectory,
);
