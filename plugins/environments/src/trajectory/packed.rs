//! Steps in a few bytes each, where a [`Transition`] takes 32.
//!
//! A step is a head byte, its next state, and whatever else the step before does not give.

use tdlab_plugin_api::{Transition, abi};

// The bits of a head.
const ENDING: u8 = 0b11;
const NEW_STATE: u8 = 1 << 2;
const NEW_ACTION: u8 = 1 << 3;
const NEW_REWARD: u8 = 1 << 4;
const NEW_RHO: u8 = 1 << 5;

#[derive(Default)]
pub(super) struct Packed {
    bytes: Vec<u8>,
    steps: u64,
    last: Transition,
    last_head: usize,
}

impl Packed {
    pub fn steps(&self) -> u64 {
        self.steps
    }

    pub fn push(&mut self, step: Transition) {
        let last = std::mem::replace(&mut self.last, step);
        self.steps += 1;
        self.last_head = self.bytes.len();
        self.bytes.push(step.ending as u8);
        self.push_number(step.next);
        if self.flag(NEW_STATE, step.state != last.next) {
            self.push_number(step.state);
        }
        if self.flag(NEW_ACTION, step.action != last.action) {
            self.push_number(step.action);
        }
        if self.flag(NEW_REWARD, step.reward != last.reward) {
            self.bytes.extend(step.reward.to_le_bytes());
        }
        if self.flag(NEW_RHO, step.rho != last.rho) {
            self.bytes.extend(step.rho.to_le_bytes());
        }
    }

    /// Sets a bit of the last head if `is_so`, and returns that.
    fn flag(&mut self, bit: u8, is_so: bool) -> bool {
        self.bytes[self.last_head] |= bit * u8::from(is_so);
        is_so
    }

    fn push_number(&mut self, number: u32) {
        leb128::write::unsigned(&mut self.bytes, number.into()).expect("a vector has room");
    }

    /// Ends the last step's episode, if it has not ended.
    pub fn truncate(&mut self) {
        if let Some(head) = self.bytes.get_mut(self.last_head).filter(|head| **head & ENDING == 0) {
            *head |= abi::TRUNCATED as u8;
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Transition> + Send {
        let mut bytes = self.bytes.as_slice();
        let mut step = Transition::default();
        std::iter::from_fn(move || {
            let head = *bytes.split_off_first()?;
            step.ending = (head & ENDING).into();
            step.state = std::mem::replace(&mut step.next, take_number(&mut bytes));
            if head & NEW_STATE != 0 {
                step.state = take_number(&mut bytes);
            }
            if head & NEW_ACTION != 0 {
                step.action = take_number(&mut bytes);
            }
            if head & NEW_REWARD != 0 {
                step.reward = take_real(&mut bytes);
            }
            if head & NEW_RHO != 0 {
                step.rho = take_real(&mut bytes);
            }
            Some(step)
        })
    }
}

fn take_number(bytes: &mut &[u8]) -> u32 {
    leb128::read::unsigned(bytes).expect("it was written whole") as u32
}

fn take_real(bytes: &mut &[u8]) -> f64 {
    let (real, rest) = bytes.split_first_chunk().expect("it was written whole");
    *bytes = rest;
    f64::from_le_bytes(*real)
}
