//! Reading a [`Description`].

use crate::abi::{Description, Outcome, Slice, Text};

impl<'a> Description<'a> {
    /// Whether there is a model.
    pub fn has_model(&self) -> bool {
        !self.model.offsets.get().is_empty()
    }

    /// What can follow an action, by the model.
    pub fn outcomes(&self, state: u32, action: u32) -> &'a [Outcome] {
        let pair = state as usize * self.actions as usize + action as usize;
        let offsets = self.model.offsets.get();
        &self.model.outcomes.get()[offsets[pair]..offsets[pair + 1]]
    }

    /// What can follow a state under a policy with a row for each state: each action and outcome,
    /// with the probability of both together.
    pub fn moves(&self, state: u32, policy: &[f64]) -> impl Iterator<Item = (u32, Outcome)> {
        let row = &policy[state as usize * self.actions as usize..][..self.actions as usize];
        let all = (0..).zip(row).flat_map(move |(action, chance)| {
            let joint = move |it: &Outcome| (action, it.with_chance(chance * it.probability));
            self.outcomes(state, action).iter().map(joint)
        });
        all.filter(|(_, outcome)| outcome.probability > 0.0)
    }

    /// What the user calls a state.
    pub fn state_name(&self, state: u32) -> String {
        name(self.state_names, state)
    }

    /// What the user calls an action.
    pub fn action_name(&self, action: u32) -> String {
        name(self.action_names, action)
    }
}

fn name(names: Slice<'_, Text<'_>>, number: u32) -> String {
    names.get().get(number as usize).map_or_else(|| number.to_string(), |name| name.get().into())
}
