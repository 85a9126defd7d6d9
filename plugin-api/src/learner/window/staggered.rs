//! n-step returns for lanes that differ in n, with one-hot features.

use super::{Depth, Return, Visited, is_quiet};
use crate::{Lanes, Shape, Step};

/// Old steps are dropped this many at a time.
const SLACK: usize = 1024;

/// The episode's latest steps, each with its return so far.
pub(super) struct Staggered<S: Shape> {
    features: Vec<u32>,
    rewards: Vec<f64>,
    rhos: Vec<f64>,
    /// γ to the power of each position, as far as it has been needed.
    powers: Vec<f64>,
    /// γⁿ
    discount: Lanes<S>,
    least: usize,
    /// The number of latest steps that are all quiet.
    quiet: usize,
    due: Vec<u32>,
}

impl<S: Shape> Staggered<S> {
    #[cold]
    pub fn new(n: &Depth<S>, gamma: f64) -> Box<Self> {
        let (features, rewards, rhos) = Default::default();
        let (discount, least) =
            (n.lanes.map(|n| gamma.powf(n)), n.each.iter().fold(n.greatest, |a, &b| a.min(b)));
        let (powers, due) = (vec![1.0], n.each.clone());
        Box::new(Self {
            features,
            rewards,
            rhos,
            powers,
            discount,
            least: least as usize,
            quiet: usize::MAX,
            due,
        })
    }

    #[inline(always)]
    pub fn advance(
        &mut self,
        n: &Depth<S>,
        step: &mut Step<'_, S>,
        mut learn: impl FnMut(Return<'_, S>) -> Lanes<S>,
    ) {
        self.push(n.greatest as usize, step);
        let length = self.features.len();
        if step.is_last {
            // Every lane's remaining returns end here, so all can go through the states together.
            for steps in (1..=length.min(n.greatest as usize)).rev() {
                let (at, is_due) = (length - steps, Lanes::splat(steps as f64).is_at_most(n.lanes));
                let discount = Lanes::splat(self.powers[steps - 1] * step.discount);
                let due = Return {
                    steps: Lanes::splat(steps as f64),
                    rewards: Lanes::splat(self.rewards[at]),
                    next: if step.discount == 0.0 { None } else { Some((step.next_x, discount)) },
                    rho: Some(is_due * self.rhos[at]),
                    visited: Visited::Feature(self.features[at]),
                };
                step.record_where(is_due, learn(due));
            }
            self.forget(length);
            self.quiet = usize::MAX;
        } else if length >= self.least.max(1) {
            let (is_due, features) =
                (n.lanes.is_at_most(Lanes::splat(length as f64)), &self.features[..length]);
            let (each, due) = (&n.each[..S::LANES], &mut self.due[..S::LANES]);
            let position = |n: u32| (length - 1).saturating_sub((n as usize).wrapping_sub(1));
            // A lane that is not due yet gets any feature: its update is multiplied by 0.
            for lane in 0..S::LANES {
                due[lane] = features[position(each[lane])];
            }
            let (mut rewards, mut rho) = (Lanes::zero(), Lanes::splat(1.0));
            if self.quiet < n.greatest as usize {
                for ((reward, rho), &n) in
                    rewards.as_mut_slice().iter_mut().zip(rho.as_mut_slice()).zip(&n.each)
                {
                    (*reward, *rho) = (self.rewards[position(n)], self.rhos[position(n)]);
                }
            }
            let visited = Visited::Each(&self.due);
            let due = Return {
                steps: n.lanes,
                rewards,
                next: Some((step.next_x, self.discount)),
                rho: Some(rho * is_due),
                visited,
            };
            step.record_where(is_due, learn(due));
        }
    }

    #[inline(always)]
    fn push(&mut self, greatest: usize, step: &Step<'_, S>) {
        if self.features.len() >= 2 * greatest + SLACK {
            self.forget(greatest + SLACK);
        }
        self.features.push(step.x.hot() as u32);
        self.rewards.push(0.0);
        self.rhos.push(1.0);
        self.quiet = self.quiet.saturating_add(1);
        if is_quiet(step) && !step.is_last {
            return;
        }
        let (first, count) =
            (self.features.len().saturating_sub(greatest), self.features.len().min(greatest));
        while self.powers.len() < count {
            self.powers.push(super::next_power(&self.powers, step.gamma));
        }
        for (reward, power) in
            self.rewards[first..].iter_mut().zip(self.powers[..count].iter().rev())
        {
            *reward += power * step.reward;
        }
        if step.rho != 1.0 {
            self.rhos[first..].iter_mut().for_each(|rho| *rho *= step.rho);
        }
        self.quiet = 0;
    }

    fn forget(&mut self, count: usize) {
        self.features.drain(..count);
        self.rewards.drain(..count);
        self.rhos.drain(..count);
    }
}
