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
        assert!(transitions.len() <= TRUNCATES as usize, "the loader limits a model's outcomes");
        let has_aliases = slots.iter().any(|slot| slot.threshold != u64::MAX);
        Self { slots, transitions, has_aliases, starts, start_chances }
    }

    fn start(&self, generator: &mut Generator) -> Slots {
        self.starts[generator.sample(&self.start_chances)]
    }

    pub(super) fn walk(&self, seed: u64, max_episode_steps: u64) -> Walker<'_> {
        let mut generator = Generator::seed_from_u64(seed);
        let at = self.start(&mut generator);
        Walker { sampler: self, generator, at, max_episode_steps, steps_left: max_episode_steps }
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

/// A step in four bytes, which is cheap to hand to another core: its transition's number, and a
/// mark if the episode is cut short there.
#[derive(Clone, Copy, Default)]
pub struct Pick(u32);

const TRUNCATES: u32 = 1 << 31;

impl Sampler {
    pub fn unpack(&self, picks: &[Pick], out: &mut [Transition]) {
        for (out, &Pick(pick)) in out.iter_mut().zip(picks) {
            *out = self.transitions[(pick & !TRUNCATES) as usize];
            if pick & TRUNCATES != 0 {
                std::hint::cold_path();
                out.ending = abi::TRUNCATED;
            }
        }
    }
}

/// One stream from a [`Sampler`].
pub struct Walker<'a> {
    pub sampler: &'a Sampler,
    generator: Generator,
    at: Slots,
    max_episode_steps: u64,
    steps_left: u64,
}

impl Walker<'_> {
    pub(super) fn fill(&mut self, out: &mut [Transition], episodes: u64) -> usize {
        self.walk(out, episodes, |_, transition| *transition, |last| last.ending = abi::TRUNCATED)
    }

    pub fn pick(&mut self, out: &mut [Pick]) {
        self.walk(out, u64::MAX, |number, _| Pick(number), |last| last.0 |= TRUNCATES);
    }

    fn walk<T>(
        &mut self,
        out: &mut [T],
        mut episodes: u64,
        write: impl Fn(u32, &Transition) -> T + Copy,
        truncate: impl Fn(&mut T),
    ) -> usize {
        let mut written = 0;
        while written < out.len() && episodes > 0 {
            let room = (out.len() - written).min(self.steps_left as usize);
            let room = &mut out[written..written + room];
            let (steps, has_ended) = if self.sampler.has_aliases {
                self.walk_episode::<T, true>(room, write)
            } else {
                self.walk_episode::<T, false>(room, write)
            };
            (written, self.steps_left) = (written + steps, self.steps_left - steps as u64);
            if !has_ended && self.steps_left == 0 {
                truncate(&mut out[written - 1]);
            }
            if has_ended || self.steps_left == 0 {
                self.at = self.sampler.start(&mut self.generator);
                (self.steps_left, episodes) = (self.max_episode_steps, episodes - 1);
            }
        }
        written
    }

    /// Fills `out` up to the episode's end. Returns how many it wrote, and whether it met the end.
    #[inline(never)]
    fn walk_episode<T, const HAS_ALIASES: bool>(
        &mut self,
        out: &mut [T],
        write: impl Fn(u32, &Transition) -> T,
    ) -> (usize, bool) {
        let (mut generator, mut at) = (self.generator.clone(), self.at);
        let (slots, transitions) = (&self.sampler.slots[..], &self.sampler.transitions[..]);
        let last = out.iter_mut().position(|out| {
            let draw = generator.next_u64();
            let slot = &slots[at.pick(draw)];
            let choice = usize::from(HAS_ALIASES && draw >= slot.threshold);
            let transition = &transitions[slot.transitions[choice] as usize];
            (at, *out) = (slot.next[choice], write(slot.transitions[choice], transition));
            transition.ending != abi::CONTINUING
        });
        (self.generator, self.at) = (generator, at);
        (last.map_or(out.len(), |last| last + 1), last.is_some())
    }
}
