//! Experience drawn from a model: one random number and one table lookup for each step.

use rand::distr::weighted::WeightedIndex;
use rand::{Rng, RngExt, SeedableRng};
use tdlab_plugin_api::Generator;
use tdlab_plugin_api::abi::{self, Description, Transition};

use super::alias::{self, BucketRange, NO_ALIAS, push_buckets};

/// A bucket of the alias table, whose things are transitions.
#[derive(Clone, Copy)]
struct Bucket {
    threshold: u64,
    transitions: [u32; 2],
    /// Where each transition leads, kept here to save a lookup on the chain from step to step.
    next: [BucketRange; 2],
}

/// Walker's alias method, over each state's actions and outcomes together.
pub struct Sampler {
    buckets: Vec<Bucket>,
    transitions: Vec<Transition>,
    /// Whether any bucket has two transitions.
    has_aliases: bool,
    starts: Vec<BucketRange>,
    start_chances: WeightedIndex<f64>,
}

impl Sampler {
    pub(super) fn new(
        description: &Description<'_>,
        reachable: &[u32],
        target: &[f64],
        behaviour: &[f64],
    ) -> Self {
        let mut buckets = Vec::new();
        let mut transitions = Vec::new();
        let mut chances = Vec::new();
        let mut buckets_of = vec![BucketRange::default(); description.states as usize];
        for &state in reachable {
            let first_transition = transitions.len() as u32;
            chances.clear();
            for (action, outcome) in description.moves(state, behaviour) {
                let abi::Outcome { next, ending, reward, probability } = outcome;
                let pair = state as usize * description.actions as usize + action as usize;
                let rho = target[pair] / behaviour[pair];
                transitions.push(Transition { state, action, next, ending, reward, rho });
                chances.push(probability);
            }
            buckets_of[state as usize] = push_buckets(&mut chances, first_transition, &mut buckets);
        }
        let with_next = |alias::Bucket { threshold, things }| {
            let next = things.map(|index| buckets_of[transitions[index as usize].next as usize]);
            Bucket { threshold, transitions: things, next }
        };
        let buckets: Vec<Bucket> = buckets.into_iter().map(with_next).collect();
        let start = buckets_of.iter().zip(description.model.start.get());
        let (starts, start_chances): (Vec<BucketRange>, Vec<f64>) =
            start.filter(|&(_, &chance)| chance > 0.0).unzip();
        let start_chances =
            WeightedIndex::new(start_chances).expect("the loader checked that they sum to 1");
        let has_aliases = buckets.iter().any(|bucket| bucket.threshold != NO_ALIAS);
        Self { buckets, transitions, has_aliases, starts, start_chances }
    }

    /// The generator goes by value: lending it would keep the stream's copy out of registers.
    fn start(&self, mut generator: Generator) -> (Generator, BucketRange) {
        let state = self.starts[generator.sample(&self.start_chances)];
        (generator, state)
    }

    pub(super) fn open(&self, seed: u64, max_episode_steps: u64) -> ModelStream<'_> {
        let (generator, state) = self.start(Generator::seed_from_u64(seed));
        ModelStream {
            sampler: self,
            generator,
            state,
            max_episode_steps,
            steps_left: max_episode_steps,
        }
    }
}

/// One stream from a [`Sampler`].
pub struct ModelStream<'a> {
    sampler: &'a Sampler,
    generator: Generator,
    /// The present state, as its buckets.
    state: BucketRange,
    max_episode_steps: u64,
    /// Before the episode is truncated.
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
        // Copies, which can stay in registers.
        let mut generator = self.generator.clone();
        let mut state = self.state;
        let buckets = self.sampler.buckets.as_slice();
        let transitions = self.sampler.transitions.as_slice();
        let mut written = 0;
        while written < out.len() && episodes > 0 {
            let room = (out.len() - written).min(self.steps_left as usize);
            let mut steps = 0;
            for out in &mut out[written..written + room] {
                let draw = generator.next_u64();
                let bucket = &buckets[state.pick(draw)];
                let choice = usize::from(HAS_ALIASES && draw >= bucket.threshold);
                let transition = &transitions[bucket.transitions[choice] as usize];
                state = bucket.next[choice];
                *out = *transition;
                steps += 1;
                if transition.ending != abi::CONTINUING {
                    break;
                }
            }
            written += steps;
            self.steps_left -= steps as u64;
            let ending = &mut out[written - 1].ending;
            if *ending == abi::CONTINUING && self.steps_left == 0 {
                *ending = abi::TRUNCATED;
            }
            if *ending != abi::CONTINUING {
                (generator, state) = self.sampler.start(generator);
                self.steps_left = self.max_episode_steps;
                episodes -= 1;
            }
        }
        self.generator = generator;
        self.state = state;
        written
    }
}
