//! Experience drawn from a model: one random number and one table lookup for each step.

use rand::distr::weighted::WeightedIndex;
use rand::{Rng, RngExt, SeedableRng};
use tdlab_plugin_api::Generator;
use tdlab_plugin_api::abi::{self, Description, Transition};

/// A state's slots: the first, and a mask that picks among their power of two. They share a word,
/// which one load fetches.
#[derive(Clone, Copy, Default)]
struct Slots(u64);

impl Slots {
    fn new(first: usize, count: usize) -> Self {
        Self((first as u64) << 32 | (count as u64 - 1))
    }

    fn pick(self, draw: u64) -> usize {
        (self.0 >> 32) as usize + (self.0 as u32 & draw as u32) as usize
    }
}

/// One column of an alias table: the first transition if the draw is below the threshold.
#[derive(Clone, Copy)]
struct Slot {
    threshold: u64,
    transitions: [u32; 2],
    /// Where each transition leads, kept here to save a lookup on the chain from step to step.
    next: [Slots; 2],
}

/// Walker's alias method, over each state's actions and outcomes together.
pub struct Sampler {
    slots: Vec<Slot>,
    transitions: Vec<Transition>,
    /// Whether any slot has two transitions.
    has_aliases: bool,
    starts: Vec<Slots>,
    start_chances: WeightedIndex<f64>,
}

impl Sampler {
    pub(super) fn new(
        description: &Description<'_>,
        reachable: &[u32],
        target: &[f64],
        behaviour: &[f64],
    ) -> Self {
        let (mut slots, mut transitions, mut chances) = (Vec::new(), Vec::new(), Vec::new());
        let mut slots_of = vec![Slots::default(); description.states as usize];
        for &state in reachable {
            let first = transitions.len() as u32;
            for (action, outcome) in description.moves(state, behaviour) {
                let pair = state as usize * description.actions as usize + action as usize;
                let abi::Outcome { next, ending, reward, probability } = outcome;
                transitions.push(Transition {
                    state,
                    action,
                    next,
                    ending,
                    reward,
                    rho: target[pair] / behaviour[pair],
                });
                chances.push(probability);
            }
            slots_of[state as usize] = Slots::new(slots.len(), chances.len().next_power_of_two());
            push_aliases(&mut chances, first, &mut slots);
        }
        for slot in &mut slots {
            slot.next =
                slot.transitions.map(|index| slots_of[transitions[index as usize].next as usize]);
        }
        let starts =
            slots_of.iter().zip(description.model.start.get()).filter(|start| *start.1 > 0.0);
        let (starts, chances): (Vec<Slots>, Vec<f64>) = starts.unzip();
        let start_chances =
            WeightedIndex::new(chances).expect("the loader checked that they sum to 1");
        let has_aliases = slots.iter().any(|slot| slot.threshold != u64::MAX);
        Self { slots, transitions, has_aliases, starts, start_chances }
    }

    /// The generator goes by value: lending it would keep the walker's copy out of registers.
    fn start(&self, mut generator: Generator) -> (Generator, Slots) {
        let at = self.starts[generator.sample(&self.start_chances)];
        (generator, at)
    }

    pub(super) fn walk(&self, seed: u64, max_episode_steps: u64) -> ModelStream<'_> {
        let (generator, at) = self.start(Generator::seed_from_u64(seed));
        ModelStream {
            sampler: self,
            generator,
            at,
            max_episode_steps,
            steps_left: max_episode_steps,
        }
    }
}

/// Vose's construction, for transitions numbered from `first`. It empties `chances`.
fn push_aliases(chances: &mut Vec<f64>, first: u32, slots: &mut Vec<Slot>) {
    let (real, count, base) = (chances.len(), chances.len().next_power_of_two(), slots.len());
    chances.resize(count, 0.0);
    chances.iter_mut().for_each(|chance| *chance *= count as f64);
    let whole = |index: usize| Slot {
        threshold: u64::MAX,
        transitions: [first + index.min(real - 1) as u32; 2],
        next: Default::default(),
    };
    slots.extend((0..count).map(whole));
    let (mut short, mut tall): (Vec<usize>, Vec<usize>) =
        (0..count).partition(|&index| chances[index] < 1.0);
    while let (Some(taker), Some(&giver)) = (short.pop(), tall.last()) {
        slots[base + taker].threshold = (chances[taker] * 2_f64.powi(64)) as u64;
        slots[base + taker].transitions[1] = first + giver as u32;
        chances[giver] -= 1.0 - chances[taker];
        if chances[giver] < 1.0 {
            short.extend(tall.pop());
        }
    }
    chances.clear();
}

/// One stream from a [`Sampler`].
pub struct ModelStream<'a> {
    sampler: &'a Sampler,
    generator: Generator,
    at: Slots,
    max_episode_steps: u64,
    steps_left: u64,
}

impl ModelStream<'_> {
    pub(super) fn fill(&mut self, out: &mut [Transition], episodes: u64) -> usize {
        if self.sampler.has_aliases {
            self.walk::<true>(out, episodes)
        } else {
            self.walk::<false>(out, episodes)
        }
    }

    fn walk<const HAS_ALIASES: bool>(
        &mut self,
        out: &mut [Transition],
        mut episodes: u64,
    ) -> usize {
        let (mut generator, mut at, mut written) = (self.generator.clone(), self.at, 0);
        let (slots, transitions) = (&self.sampler.slots[..], &self.sampler.transitions[..]);
        while written < out.len() && episodes > 0 {
            let room = (out.len() - written).min(self.steps_left as usize);
            let mut steps = 0;
            for out in &mut out[written..written + room] {
                let draw = generator.next_u64();
                let slot = &slots[at.pick(draw)];
                let choice = usize::from(HAS_ALIASES && draw >= slot.threshold);
                let transition = &transitions[slot.transitions[choice] as usize];
                (at, *out) = (slot.next[choice], *transition);
                steps += 1;
                if transition.ending != abi::CONTINUING {
                    break;
                }
            }
            (written, self.steps_left) = (written + steps, self.steps_left - steps as u64);
            let ending = &mut out[written - 1].ending;
            if *ending == abi::CONTINUING && self.steps_left == 0 {
                *ending = abi::TRUNCATED;
            }
            if *ending != abi::CONTINUING {
                (generator, at) = self.sampler.start(generator);
                (self.steps_left, episodes) = (self.max_episode_steps, episodes - 1);
            }
        }
        (self.generator, self.at) = (generator, at);
        written
    }
}
