//! Each control learner's equations, written out plainly: whole vectors, one run, no laziness.

use itertools::Itertools;

#[derive(Clone, Copy, Debug)]
pub struct Parameters {
    pub alpha: f64,
    pub alpha_decay: f64,
    pub alpha_power: f64,
    pub actor_alpha: f64,
    pub eta: f64,
    pub epsilon: f64,
    pub lambda: f64,
    pub actor_lambda: f64,
    pub n: usize,
    pub initial: f64,
    pub replacing: bool,
    pub rate_trace: bool,
}

pub const ALPHA_OFFSET: f64 = 300.0;

#[derive(Clone)]
pub struct State {
    pub features: Vec<f64>,
    pub offered: Vec<bool>,
}

#[derive(Clone)]
pub struct Step {
    pub state: State,
    pub action: usize,
    pub reward: f64,
    pub next: State,
    pub next_action: usize,
    pub terminated: bool,
    pub is_last: bool,
}

pub struct Plain {
    name: &'static str,
    given: Parameters,
    gamma: f64,
    actions: usize,
    /// For each feature, one for each action: the action values, or an actor's preferences.
    pub w: Vec<f64>,
    z: Vec<f64>,
    critic: Vec<f64>,
    critic_trace: Vec<f64>,
    pub rate: f64,
    rate_trace: f64,
    old_q: f64,
    was_greedy: bool,
    episode: Vec<Step>,
    updated: usize,
    steps: i32,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// a ← keep × a + amount × b
fn mix(a: &mut [f64], keep: f64, amount: f64, b: &[f64]) {
    a.iter_mut().zip(b).for_each(|(a, b)| *a = keep * *a + amount * b);
}

impl Plain {
    pub fn new(
        name: &'static str,
        given: Parameters,
        gamma: f64,
        features: usize,
        actions: usize,
    ) -> Self {
        Self {
            name,
            given,
            gamma,
            actions,
            w: vec![given.initial; features * actions],
            z: vec![0.0; features * actions],
            critic: vec![given.initial; features],
            critic_trace: vec![0.0; features],
            rate: 0.0,
            rate_trace: 0.0,
            old_q: 0.0,
            was_greedy: false,
            episode: Vec::new(),
            updated: 0,
            steps: 0,
        }
    }

    /// Whether the next action is drawn before the update.
    pub fn acts_first(&self) -> bool {
        self.name.contains("tree") || (self.name.contains("sarsa") && self.name != "expected-sarsa")
    }

    fn x(&self, state: &State, action: usize) -> Vec<f64> {
        let of_feature =
            |&value: &f64| (0..self.actions).map(move |it| if it == action { value } else { 0.0 });
        state.features.iter().flat_map(of_feature).collect()
    }

    fn q(&self, state: &State, action: usize) -> f64 {
        dot(&self.w, &self.x(state, action))
    }

    fn max(&self, state: &State) -> f64 {
        let offered = (0..self.actions).filter(|&action| state.offered[action]);
        offered.map(|action| self.q(state, action)).reduce(f64::max).unwrap()
    }

    /// Chances in proportion to `odds`, among the actions that are offered.
    fn normalised(&self, state: &State, odds: impl Fn(usize) -> f64) -> Vec<f64> {
        let odds = (0..self.actions)
            .map(|it| if state.offered[it] { odds(it) } else { 0.0 })
            .collect_vec();
        odds.iter().map(|it| it / odds.iter().sum::<f64>()).collect()
    }

    fn greedy(&self, state: &State) -> Vec<f64> {
        let max = self.max(state);
        self.normalised(state, |action| f64::from(self.q(state, action) == max))
    }

    pub fn policy(&self, state: &State) -> Vec<f64> {
        if self.name.contains("actor") {
            return self.normalised(state, |action| self.q(state, action).exp());
        }
        let mut policy = self.greedy(state);
        mix(
            &mut policy,
            1.0 - self.given.epsilon,
            self.given.epsilon,
            &self.normalised(state, |_| 1.0),
        );
        policy
    }

    fn mean(&self, state: &State, policy: &[f64]) -> f64 {
        (0..self.actions).map(|action| policy[action] * self.q(state, action)).sum()
    }

    fn score(&self, state: &State, action: usize) -> Vec<f64> {
        let mut psi = self.x(state, action);
        for (other, chance) in self.policy(state).into_iter().enumerate() {
            mix(&mut psi, 1.0, -chance, &self.x(state, other));
        }
        psi
    }

    pub fn note_choice(&mut self, state: &State, action: usize) {
        self.was_greedy = self.greedy(state)[action] > 0.0;
    }

    pub fn learn(&mut self, step: &Step) {
        let Parameters { alpha_decay, alpha_power, .. } = self.given;
        let time = f64::from(self.steps);
        let pace =
            alpha_decay.powi(self.steps) * (ALPHA_OFFSET / (ALPHA_OFFSET + time)).powf(alpha_power);
        self.steps += 1;
        self.episode.push(step.clone());
        if self.name.starts_with("n-step") {
            while self.updated < self.episode.len()
                && (step.is_last || self.episode.len() - self.updated >= self.given.n)
            {
                self.learn_from_return(pace, step);
                self.updated += 1;
            }
        } else if self.name.contains("actor") {
            self.learn_as_actor(pace, step);
        } else {
            self.learn_action_values(pace * self.given.alpha, step);
        }
        if step.is_last {
            self.z.fill(0.0);
            self.critic_trace.fill(0.0);
            self.episode.clear();
            (self.updated, self.old_q) = (0, 0.0);
        }
    }

    fn discount(&self, step: &Step) -> f64 {
        if step.terminated { 0.0 } else { self.gamma }
    }

    fn learn_action_values(&mut self, alpha: f64, step: &Step) {
        let Self { name, gamma, .. } = *self;
        let Parameters { eta, replacing, rate_trace, .. } = self.given;
        let lambda = if name.contains("lambda") { self.given.lambda } else { 0.0 };
        let x = self.x(&step.state, step.action);
        let q = dot(&self.w, &x);
        let next_q = match name {
            "expected-sarsa" => self.mean(&step.next, &self.policy(&step.next)),
            _ if name.contains("sarsa") => self.q(&step.next, step.next_action),
            _ => self.max(&step.next),
        };
        let delta = step.reward - self.rate + self.discount(step) * next_q - q;
        if name == "true-online-sarsa-lambda" {
            let dutch = 1.0 - alpha * gamma * lambda * dot(&self.z, &x);
            mix(&mut self.z, gamma * lambda, dutch, &x);
            mix(&mut self.w, 1.0, alpha * (delta + q - self.old_q), &self.z);
            mix(&mut self.w, 1.0, -alpha * (q - self.old_q), &x);
            self.old_q = next_q;
            return;
        }
        let cut = f64::from(name.contains("sarsa") || self.was_greedy);
        for (z, x) in self.z.iter_mut().zip(x) {
            *z = if replacing && x == 1.0 { 1.0 } else { gamma * lambda * cut * *z + x };
        }
        mix(&mut self.w, 1.0, alpha * delta, &self.z);
        if name.starts_with("differential") {
            let kept = f64::from(rate_trace && name == "differential-q-lambda");
            self.rate_trace = kept * lambda * cut * self.rate_trace + 1.0;
            self.rate += eta * alpha * delta * self.rate_trace;
        }
    }

    fn learn_as_actor(&mut self, pace: f64, step: &Step) {
        let Parameters { alpha, actor_alpha, eta, lambda, actor_lambda, .. } = self.given;
        let next_v = dot(&self.critic, &step.next.features);
        let delta = step.reward - self.rate + self.discount(step) * next_v
            - dot(&self.critic, &step.state.features);
        let psi = self.score(&step.state, step.action);
        mix(&mut self.critic_trace, self.gamma * lambda, 1.0, &step.state.features);
        mix(
            &mut self.z,
            self.gamma * actor_lambda,
            self.gamma.powi(self.episode.len() as i32 - 1),
            &psi,
        );
        mix(&mut self.critic, 1.0, pace * alpha * delta, &self.critic_trace);
        mix(&mut self.w, 1.0, pace * actor_alpha * delta, &self.z);
        if self.name.starts_with("differential") {
            self.rate += eta * pace * alpha * delta;
        }
    }

    fn learn_from_return(&mut self, pace: f64, last: &Step) {
        let steps = self.episode[self.updated..].to_vec();
        let Step { state, action, .. } = &steps[0];
        let bootstrap = match self.name {
            "n-step-sarsa" => self.q(&last.next, last.next_action),
            "n-step-tree-backup" => self.mean(&last.next, &self.greedy(&last.next)),
            _ => dot(&self.critic, &last.next.features),
        };
        let mut target = last.reward + self.discount(last) * bootstrap;
        for (later, earlier) in steps.iter().rev().tuple_windows() {
            if self.name == "n-step-tree-backup" {
                let mut policy = self.greedy(&later.state);
                let taken = std::mem::take(&mut policy[later.action]);
                target = self.mean(&later.state, &policy) + taken * target;
            }
            target = earlier.reward + self.gamma * target;
        }
        if self.name.contains("actor") {
            let delta = target - dot(&self.critic, &state.features);
            let psi = self.score(state, *action);
            let amount =
                pace * self.given.actor_alpha * self.gamma.powi(self.updated as i32) * delta;
            mix(&mut self.w, 1.0, amount, &psi);
            mix(&mut self.critic, 1.0, pace * self.given.alpha * delta, &state.features);
        } else {
            let delta = target - self.q(state, *action);
            let x = self.x(state, *action);
            mix(&mut self.w, 1.0, pace * self.given.alpha * delta, &x);
        }
    }
}
