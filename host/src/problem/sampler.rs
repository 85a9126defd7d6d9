//! Experience drawn from a model: one random number and one table lookup for each step.

use rand::distr::weighted::WeightedIndex;
use rand::{Rng, RngExt, SeedableRng};
use tdlab_plugin_api::Generator;
use tdlab_plugin_api::abi::{self, Description, Transition};

use super::alias::{self, BucketRange, Choice, NO_ALIAS, push_buckets};

/// A bucket of the alias table, whose things are transitions.
#[derive(Clone, Copy)]
struct Bucket {
    threshold: u64,
    transitions: [u32; 2],
    /// Where they lead. Each step waits for this, so it is not looked up in the transition.
    next: Choice,
}

enum Buckets {
    /// Each state has equally likely transitions, one to a bucket. This is where each leads.
    Even(Vec<BucketRange>),
    Aliased(Vec<Bucket>),
}

/// Walker's alias method, over each state's actions and outcomes together.
pub struct Sampler {
    buckets: Buckets,
    transitions: Vec<Transition>,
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
        let next_of = |transition: &Transition| match transition.ending {
            abi::CONTINUING => buckets_of[transition.next as usize],
            _ => BucketRange::NONE,
        };
        let with_next = |alias::Bucket { threshold, things }| {
            let [own, alias] = things.map(|index| next_of(&transitions[index as usize]));
            Bucket { threshold, transitions: things, next: Choice::new(own, alias) }
        };
        let are_even = buckets.len() == transitions.len()
            && buckets.iter().all(|bucket| bucket.threshold == NO_ALIAS);
        let buckets = if are_even {
            Buckets::Even(transitions.iter().map(next_of).collect())
        } else {
            Buckets::Aliased(buckets.into_iter().map(with_next).collect())
        };
        let start = buckets_of.iter().zip(description.model.start.get());
        let (starts, start_chances): (Vec<BucketRange>, Vec<f64>) =
            start.filter(|&(_, &chance)| chance > 0.0).unzip();
        let start_chances =
            WeightedIndex::new(start_chances).expect("the loader checked that they sum to 1");
        Self { buckets, transitions, starts, start_chances }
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
        let transitions = self.sampler.transitions.as_slice();
        match &self.sampler.buckets {
            Buckets::Even(next) => {
                let next = next.as_slice();
                // Cutting one to the other's length lets one check of the index serve both.
                let step =
                    move |index: usize, _| (&transitions[index], next[..transitions.len()][index]);
                self.walk(out, episodes, step)
            }
            Buckets::Aliased(buckets) => {
                let buckets = buckets.as_slice();
                self.walk(out, episodes, move |index, draw| {
                    let bucket = &buckets[index];
                    let takes_alias = draw >= bucket.threshold;
                    let transition = bucket.transitions[usize::from(takes_alias)];
                    (&transitions[transition as usize], bucket.next.take(takes_alias))
                })
            }
        }
    }

    /// `step` is given a bucket and the draw that picked it. It answers with a transition, and
    /// where that leads: nowhere, if it ends the episode.
    #[inline(never)]
    fn walk<'t>(
        &mut self,
        out: &mut [Transition],
        mut episodes: u64,
        step: impl Fn(usize, u64) -> (&'t Transition, BucketRange),
    ) -> usize {
        // Copies, which can stay in registers.
        let mut generator = self.generator.clone();
        let mut state = self.state;
        let mut written = 0;
        while written < out.len() && episodes > 0 {
            let room = (out.len() - written).min(self.steps_left as usize);
            let mut steps = 0;
            for out in &mut out[written..written + room] {
                let draw = generator.next_u64();
                let (transition, next) = step(state.pick(draw), draw);
                state = next;
                *out = *transition;
                steps += 1;
                if state == BucketRange::NONE {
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
