//! A bank of control learners: blocks of one shape, behind an interface that hides the shape.

use super::block::{BankSteps, Block};
use super::state::{Sizes, State};
use super::table::GROUP;
use super::traits::{ControlLearner, ControlSetup, Memory};
use crate::Result;
use crate::abi::{self, ControlProblem, LaneSteps, ONE_HOT, SPARSE, Value};
#[cfg(target_arch = "x86_64")]
use crate::lanes::vector::Avx512;
use crate::lanes::vector::{
    Baseline, INSTRUCTIONS, Instructions, Pack, Single, VECTOR_LANES, Vector, Wide,
};
use crate::lanes::{Lanes, Mixed, Shape, ShapeOf};
use crate::learner::{IS_DEVELOPMENT_BUILD, LearnerInfo, read_settings};

pub(crate) trait Bank: Send {
    fn start(&mut self, lane: usize, seed: u64, values: &[Value<'_>]);
    /// # Safety
    /// Every feature in `steps` is one of the problem's.
    unsafe fn act(&mut self, steps: &LaneSteps<'_>, actions: &mut [u32]);
    fn steer(&mut self, values: &[Value<'_>], sources: &[u32]);
    /// The number of weights in a lane.
    fn weight_count(&self) -> usize;
    fn write_weights(&self, lane: usize, out: &mut [f64]);
    fn statistic(&self, lane: usize, which: abi::Statistic) -> f64;
}

/// A control learner in every shape. `export!` implements it.
pub trait ControlFamily: 'static {
    /// What all its shapes have in common.
    fn info() -> LearnerInfo;
    /// The learner in one shape.
    fn factory<S: Shape>() -> BankFactory;
}

/// Makes banks of one control learner in one shape.
pub struct BankFactory(MakeBank);

type MakeBank =
    fn(problem: &ControlProblem<'_>, lanes: usize, values: &[Value<'_>]) -> Result<Box<dyn Bank>>;

impl BankFactory {
    /// That of `L`.
    pub fn of<S: Shape, L: ControlLearner<S>>() -> Self {
        Self(|problem, lanes, values| {
            Ok(Box::new(ShapedBank::<S, L>::new(problem, lanes, values)?))
        })
    }
}

/// A bank in the widest shape that the CPU has, and that its lanes fill. One that is steered has a
/// block for each lane, as only a whole block can stand idle with its episode unharmed.
pub(super) fn new<F: ControlFamily>(
    problem: &ControlProblem<'_>,
    lanes: usize,
    values: &[Value<'_>],
    is_steered: bool,
) -> Result<Box<dyn Bank>> {
    let is_plain = problem.actions as usize <= GROUP
        && problem.problem.flags & (abi::LIMITS_ACTIONS | abi::HAS_VALUES) == 0;
    let is_one_hot = is_plain && problem.problem.layout == ONE_HOT;
    let fills_vectors = lanes.is_multiple_of(VECTOR_LANES) && !is_steered;
    let BankFactory(make) = match if fills_vectors { *INSTRUCTIONS } else { Instructions::Baseline }
    {
        Instructions::Baseline => factory::<F, Single<Baseline>>(is_plain, is_one_hot),
        _ if IS_DEVELOPMENT_BUILD => factory::<F, Pack<Wide, 1>>(is_plain, is_one_hot),
        // A step is so short here that two vectors do better to hide each other's waits.
        #[cfg(target_arch = "x86_64")]
        Instructions::Avx512 if is_one_hot && lanes.is_multiple_of(2 * VECTOR_LANES) => {
            F::factory::<ShapeOf<Pack<Avx512, 2>, Mixed, ONE_HOT, true>>()
        }
        #[cfg(target_arch = "x86_64")]
        Instructions::Avx512 => factory::<F, Pack<Avx512, 1>>(is_plain, is_one_hot),
        _ => factory::<F, Pack<Wide, 1>>(is_plain, is_one_hot),
    };
    make(problem, lanes, values)
}

fn factory<F: ControlFamily, V: Vector>(is_plain: bool, is_one_hot: bool) -> BankFactory {
    match (is_plain, is_one_hot) {
        _ if IS_DEVELOPMENT_BUILD => F::factory::<ShapeOf<V, Mixed, SPARSE>>(),
        (true, true) => F::factory::<ShapeOf<V, Mixed, ONE_HOT, true>>(),
        (true, false) => F::factory::<ShapeOf<V, Mixed, SPARSE, true>>(),
        (false, _) => F::factory::<ShapeOf<V, Mixed, SPARSE>>(),
    }
}

struct ShapedBank<S: Shape, L: ControlLearner<S>> {
    setup: ControlSetup,
    sizes: Sizes<S>,
    lanes: usize,
    initial_weights: Vec<f64>,
    /// Empty until the first run starts.
    blocks: Vec<Block<S, L>>,
}

impl<S: Shape, L: ControlLearner<S>> ShapedBank<S, L> {
    fn new(control: &ControlProblem<'_>, lanes: usize, values: &[Value<'_>]) -> Result<Self> {
        let &ControlProblem { problem, actions, entries, initial_weights } = control;
        let (settings, _) = Block::<S, L>::read(1, values);
        L::check(&settings, &problem)?;
        Ok(Self {
            setup: ControlSetup { problem, actions },
            sizes: Sizes {
                features: problem.features as usize,
                entries: entries as usize,
                actions: actions as usize,
                spares: Default::default(),
            },
            lanes,
            initial_weights: initial_weights.get().to_vec(),
            blocks: Vec::new(),
        })
    }
}

impl<S: Shape, L: ControlLearner<S>> Bank for ShapedBank<S, L> {
    fn start(&mut self, lane: usize, seed: u64, values: &[Value<'_>]) {
        self.blocks.resize_with(self.lanes / S::LANES, || Block::new(&self.setup, values));
        let (_, sdk_settings) = read_settings::<S, L::Settings>(true, 1, values);
        let given = sdk_settings.initial.map(|initial| vec![initial.get(0); self.sizes.features]);
        let initial = given.as_ref().unwrap_or(&self.initial_weights);
        self.blocks[lane / S::LANES].start_run(lane % S::LANES, seed, values, initial);
    }

    unsafe fn act(&mut self, steps: &LaneSteps<'_>, actions: &mut [u32]) {
        let Self { setup, sizes, blocks, .. } = self;
        S::Vector::run(
            #[inline(always)]
            || {
                let lanes = blocks.len() * S::LANES;
                let steps = BankSteps {
                    phases: &steps.phases.get()[..lanes],
                    // SAFETY: the caller's promise.
                    states: unsafe { State::new(&steps.states, lanes, sizes) },
                    actions: &steps.actions.get()[..lanes],
                    rewards: &steps.rewards.get()[..lanes],
                    // SAFETY: as above.
                    next: unsafe { State::new(&steps.next, lanes, sizes) },
                    gamma: Lanes::splat(setup.problem.gamma),
                };
                let actions = &mut actions[..lanes];
                for (index, block) in blocks.iter_mut().enumerate() {
                    block.act(&steps, index * S::LANES, actions);
                }
            },
        );
    }

    fn steer(&mut self, values: &[Value<'_>], sources: &[u32]) {
        for (lane, values) in values.chunks(values.len() / self.lanes).enumerate() {
            self.blocks[lane / S::LANES].set_values(lane % S::LANES, values);
        }
        let mut saved = Vec::new();
        for (lane, source) in sources.iter().map(|&source| source as usize).enumerate() {
            if source != lane {
                saved.clear();
                self.blocks[source / S::LANES].memory().save(source % S::LANES, &mut saved);
                self.blocks[lane / S::LANES].memory().load(lane % S::LANES, &mut &saved[..]);
            }
        }
    }

    fn weight_count(&self) -> usize {
        self.sizes.features * self.sizes.actions
    }

    fn write_weights(&self, lane: usize, out: &mut [f64]) {
        self.blocks[lane / S::LANES].write_weights(lane % S::LANES, out);
    }

    fn statistic(&self, lane: usize, which: abi::Statistic) -> f64 {
        self.blocks[lane / S::LANES].statistic(lane % S::LANES, which)
    }
}
