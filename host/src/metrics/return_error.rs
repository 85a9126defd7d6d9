//! `return-error` and `smoothed-return-error`: the mean squared difference between predictions and
//! the returns that followed.
//!
//! Experience is cut into blocks: episodes, or fixed stretches of a continuing problem. Predictions
//! are taken before a block is learned from, so they cannot have seen its rewards. A return that
//! is cut short, or that leaves the target policy, is finished by the model counted so far.

use anyhow::Result;
use tdlab_plugin_api::abi::Transition;

use super::definition::{
    Conditions, Definition, Meter, Pooling, Reach, Reading, RunStart, Scratch,
};
use super::held_out_error::why_counts_mislead;
use super::returns::{BLOCK_STEPS, Returns, steps_to_look_ahead};
use crate::error::refuse;
use crate::experience::{Experience, RunBank, active};
use crate::problem::Task;
use crate::scenario::Unit;

const UNSEEN: u32 = u32::MAX;

/// Smoothing starts in a state that has had this many visits. With fewer, its counted value has
/// much of the noise that a learner has fitted too, and would reward that fit.
const WELL_KNOWN_VISITS: f64 = 30.0;

#[derive(PartialEq)]
pub(super) enum ReturnError {
    Observed,
    /// Where a state is well known, its counted value replaces most of the return from it.
    Smoothed,
}

impl Definition for ReturnError {
    fn name(&self) -> &'static str {
        match self {
            Self::Observed => "return-error",
            Self::Smoothed => "smoothed-return-error",
        }
    }

    fn pooling(&self) -> Pooling {
        Pooling::Steps
    }

    fn check_problem(&self, _conditions: Conditions<'_>) -> Result<()> {
        Ok(())
    }

    fn check_segment(&self, task: &Task, unit: Unit, segment: u64) -> Result<()> {
        let name = self.name();
        if unit == Unit::Steps && task.problem.is_episodic() {
            refuse!(
                "{name} needs whole episodes in each segment; give the run's length in \
                 `episodes`, or use `objective: held-out-error` or an error against the model"
            );
        }
        if unit == Unit::Steps && !segment.is_multiple_of(BLOCK_STEPS as u64) {
            refuse!(
                "{name} needs a multiple of {BLOCK_STEPS} steps in each segment; a shorter \
                 one needs `objective: held-out-error` or an error against the model"
            );
        }
        Ok(())
    }

    fn reach(&self, conditions: Conditions<'_>) -> Reach {
        let steps_ahead = steps_to_look_ahead(&conditions.task.problem, conditions.horizon);
        Reach { steps_ahead, ..Reach::default() }
    }

    fn is_delayed(&self) -> bool {
        true
    }

    fn why_no_ranking(&self, conditions: Conditions<'_>) -> Result<Option<String>> {
        if *self == Self::Smoothed || Returns::may_be_cut(&conditions.task.problem) {
            why_counts_mislead(conditions)
        } else {
            Ok(None)
        }
    }

    fn caveat(&self) -> Option<&'static str> {
        let caveat = "smoothed-return-error is for choosing online, and flatters a learner that fits \
                      all its experience; held-out-error does not.";
        (*self == Self::Smoothed).then_some(caveat)
    }

    fn why_empty(&self) -> &'static str {
        "no episode terminated"
    }

    fn meter<'a>(&self, conditions: Conditions<'a>, run: &RunStart) -> Result<Box<dyn Meter + 'a>> {
        let well_known_visits = (*self == Self::Smoothed).then_some(WELL_KNOWN_VISITS);
        let Conditions { task, horizon, .. } = conditions;
        Ok(Box::new(ReturnMeter {
            returns: Returns::new(&task.problem, horizon, well_known_visits),
            steps_ahead: steps_to_look_ahead(&task.problem, horizon),
            states: Vec::new(),
            positions: vec![UNSEEN; run.features.states()],
            block: Vec::new(),
            levelling: Vec::new(),
            by_state: Vec::new(),
            errors: Vec::new(),
        }))
    }
}

/// A state, by its position among those of a block, and what its prediction is held against.
#[derive(Clone, Copy)]
struct Target {
    position: usize,
    /// NaN if nothing can finish its return yet.
    value: f64,
}

/// The returns from one state.
#[derive(Clone, Copy, Default)]
struct StateReturns {
    count: f64,
    sum: f64,
    squares: f64,
}

/// One bank's predictions from before the block, and its errors since the last reading.
#[derive(Default)]
struct BankErrors {
    /// A row of lanes for each of the block's states.
    predictions: Vec<f64>,
    squares: Vec<f64>,
    count: f64,
}

struct ReturnMeter {
    returns: Returns,
    steps_ahead: usize,
    /// The states whose predictions the block needs, and the position of each by its number.
    states: Vec<u32>,
    positions: Vec<u32>,
    /// The steps of the block that are not yet learned from, last first.
    block: Vec<Target>,
    /// Under average reward, predictions are shifted until their mean error on these is 0.
    levelling: Vec<Target>,
    /// By position; all 0 between calls.
    by_state: Vec<StateReturns>,
    /// By slot.
    errors: Vec<BankErrors>,
}

impl ReturnMeter {
    fn begin_block(&mut self, ahead: &[Transition]) {
        for state in self.states.drain(..) {
            self.positions[state as usize] = UNSEEN;
        }
        let mut target = |state: u32, value: f64| {
            let position = &mut self.positions[state as usize];
            if *position == UNSEEN {
                *position = self.states.len() as u32;
                self.states.push(state);
            }
            Target { position: *position as usize, value }
        };
        let returns = self.returns.of_next_block(ahead);
        let steps = ahead.iter().zip(returns).rev();
        self.block.extend(steps.map(|(step, &value)| target(step.state, value)));
        self.levelling.clear();
        self.levelling
            .extend(self.returns.typical_states().map(|(state, value)| target(state, value)));
        self.by_state.resize(self.states.len(), StateReturns::default());
    }

    fn take_predictions(&mut self, RunBank { learners, slot, .. }: &mut RunBank) -> Result<()> {
        let bank = learners.bank()?;
        let predictions = &mut self.errors[*slot].predictions;
        bank.predict(&self.states, predictions)?;
        if self.levelling.is_empty() {
            return Ok(());
        }
        let lanes = bank.lanes();
        let mut offsets = vec![0.0; lanes];
        for target in &self.levelling {
            for (offset, prediction) in
                offsets.iter_mut().zip(&predictions[target.position * lanes..])
            {
                *offset += prediction - target.value;
            }
        }
        let share = 1.0 / self.levelling.len() as f64;
        for row in predictions.chunks_exact_mut(lanes) {
            for (prediction, offset) in row.iter_mut().zip(&offsets) {
                *prediction -= share * offset;
            }
        }
        Ok(())
    }
}

impl Meter for ReturnMeter {
    fn join(&mut self, bank: &mut RunBank) -> Result<()> {
        if self.errors.len() <= bank.slot {
            self.errors.resize_with(bank.slot + 1, BankErrors::default);
        }
        let squares = vec![0.0; bank.learners.lanes()];
        self.errors[bank.slot] = BankErrors { squares, ..BankErrors::default() };
        self.take_predictions(bank)
    }

    fn before_learning(
        &mut self,
        experience: &mut dyn Experience,
        banks: &mut [RunBank],
    ) -> Result<usize> {
        if self.block.is_empty() {
            self.begin_block(experience.peek(self.steps_ahead)?);
            active(banks).try_for_each(|bank| self.take_predictions(bank))?;
        }
        Ok(self.block.len())
    }

    fn after_learning(&mut self, steps: usize, banks: &mut [RunBank]) {
        // Gathered by state first, so that each lane pays for states and not for steps.
        let mut touched = Vec::with_capacity(steps.min(self.states.len()));
        for Target { position, value } in self.block.drain(self.block.len() - steps..) {
            if value.is_nan() {
                continue;
            }
            let returns = &mut self.by_state[position];
            if returns.count == 0.0 {
                touched.push(position);
            }
            returns.count += 1.0;
            returns.sum += value;
            returns.squares += value * value;
        }
        for position in touched {
            let returns = std::mem::take(&mut self.by_state[position]);
            for bank in active(banks) {
                self.errors[bank.slot].add(position, returns);
            }
        }
    }

    fn read(&mut self, bank: &mut RunBank, _: &mut Scratch, reading: &mut Reading) -> Result<()> {
        let errors = &mut self.errors[bank.slot];
        reading.sums.copy_from_slice(&errors.squares);
        reading.counts.fill(errors.count);
        errors.squares.fill(0.0);
        errors.count = 0.0;
        Ok(())
    }
}

impl BankErrors {
    fn add(&mut self, position: usize, StateReturns { count, sum, squares }: StateReturns) {
        let mean = sum / count;
        let spread = (squares - sum * sum / count).max(0.0);
        let row = &self.predictions[position * self.squares.len()..];
        for (total, prediction) in self.squares.iter_mut().zip(row) {
            *total += count * (prediction - mean).powi(2) + spread;
        }
        self.count += count;
    }
}
