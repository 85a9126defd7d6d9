//! Schedules runs of control: each has a lane of an arena, and the next takes it when it finishes.

use anyhow::Result;

use super::outbox::Outbox;
use super::run::{Buffers, Run};
use super::setup::RunSetup;
use crate::experience::Arena;
use crate::plan::Method;
use crate::record::RunId;
use crate::vectors::VECTOR_LANES;

/// Fewer runs than this are faster one by one than in a vector that they leave mostly idle.
const FEWEST_IN_A_VECTOR: usize = 3;

/// A run that waits for a lane.
pub(super) struct Entrant<'a> {
    pub setup: RunSetup<'a>,
    pub learner: Method,
    /// The run that it is or, in a trial, that it is made for.
    pub id: RunId,
    pub is_trial: bool,
}

/// A run in its lane.
struct Seated<'a> {
    run: Run<'a>,
    id: RunId,
    /// Its place in the order of entrants.
    position: usize,
}

/// Plays runs that can share a bank, at most `width` at once. `finished` gets each run as it ends,
/// with its place in their order.
pub(super) fn play<'a>(
    mut entrants: impl Iterator<Item = Entrant<'a>>,
    width: usize,
    buffers: &'a Buffers,
    outbox: &mut Outbox<'_>,
    mut finished: impl FnMut(usize, Run<'a>, &mut Outbox<'_>) -> Result<()>,
) -> Result<()> {
    let first_round: Vec<Entrant<'a>> = entrants.by_ref().take(width).collect();
    let Some(Entrant { setup, learner, .. }) = first_round.first() else { return Ok(()) };
    let width = first_round.len();
    let lanes =
        if width < FEWEST_IN_A_VECTOR { width } else { width.next_multiple_of(VECTOR_LANES) };
    let arena = Arena::new(setup.task, learner.plugin, &learner.settings, lanes, setup.counting())?;

    let mut waiting = first_round.into_iter().chain(entrants.fuse()).enumerate();
    let mut seats: Vec<Option<Seated<'a>>> = (0..width).map(|_| None).collect();
    let mut woken: Vec<usize> = (0..width).collect();
    let mut playing = 0;
    loop {
        for &lane in woken.iter().filter(|&&lane| lane < width) {
            if let Some(Seated { run, id, .. }) = &mut seats[lane] {
                outbox.speak_of([id.configuration]);
                if !run.resume(outbox)? {
                    continue;
                }
            }
            if let Some(Seated { run, position, .. }) = seats[lane].take() {
                playing -= 1;
                finished(position, run, outbox)?;
            }
            if let Some((position, entrant)) = waiting.next() {
                playing += 1;
                seats[lane] = Some(seat(entrant, position, &arena, lane, buffers, outbox)?);
            }
        }
        if playing == 0 {
            return Ok(());
        }
        arena.play(&mut woken)?;
    }
}

fn seat<'a>(
    Entrant { setup, learner, id, is_trial }: Entrant<'a>,
    position: usize,
    arena: &Arena,
    lane: usize,
    buffers: &'a Buffers,
    outbox: &mut Outbox<'_>,
) -> Result<Seated<'a>> {
    let mut run = Run::new(setup, buffers)?;
    run.take_seat(0, arena, lane, &learner.settings)?;
    run.score(0, 1, Vec::from_iter((!is_trial).then_some(id)));
    // It has had no step yet, so this only tells the arena when to wake it.
    run.resume(outbox)?;
    Ok(Seated { run, id, position })
}
