//! The bundled environments.

#![cfg(feature = "code")]

mod access_control;
mod acrobot;
mod baird;
mod boyan_chain;
mod cart_pole;
mod cliff_walking;
mod collision;
mod finite_mdp;
mod grid;
mod grid_world;
mod labels;
mod mountain_car;
mod random_mdp;
mod random_walk;
mod river_swim;
mod start;
mod trajectory;
mod two_loop;
mod windy_gridworld;

tdlab_plugin_api::export!(
    environment random_walk::RandomWalk,
    environment random_walk::ContinuingRandomWalk,
    environment grid_world::GridWorld,
    environment cliff_walking::CliffWalking,
    environment windy_gridworld::WindyGridworld,
    environment access_control::AccessControl,
    environment river_swim::RiverSwim,
    environment two_loop::TwoLoop,
    environment baird::Baird,
    environment boyan_chain::BoyanChain,
    environment collision::Collision,
    environment random_mdp::RandomMdp,
    environment mountain_car::MountainCar,
    environment cart_pole::CartPole,
    environment acrobot::Acrobot,
    environment finite_mdp::FiniteMdp,
    environment trajectory::Trajectory,
);
