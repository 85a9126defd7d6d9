//! How a bank's lanes are cut into blocks, as wide as the CPU's vectors suit.

use super::block::Maker;
use super::glue::Family;
use super::grouping::{Alike, Grouping, Mixed};
use super::placement::Placement;
use super::settings::Outline;
#[cfg(target_arch = "x86_64")]
use super::shape::Avx512;
use super::shape::{Baseline, Pack, Shaped, Single, Vector, Wide};
use crate::abi::{self, DENSE, Layout, ONE_HOT, Problem, SPARSE, Value};

/// Fewer lanes than this, if they differ in a grouped parameter, are faster one by one.
const FEWEST_MIXED: usize = 3;

#[derive(Clone, Copy)]
#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
enum Instructions {
    Baseline,
    Wide,
    Avx512,
}

/// The best that the CPU has, unless `TDLAB_SIMD` asks for less.
static INSTRUCTIONS: std::sync::LazyLock<Instructions> = std::sync::LazyLock::new(|| {
    match (fearless_simd::Level::new(), std::env::var("TDLAB_SIMD").as_deref()) {
        (_, Ok("baseline")) => Instructions::Baseline,
        #[cfg(target_arch = "x86_64")]
        (level, _) if level.as_avx2().is_none() => Instructions::Baseline,
        #[cfg(target_arch = "x86_64")]
        (level, asked) if level.as_avx512().is_some() && asked != Ok("avx2") => {
            Instructions::Avx512
        }
        _ => Instructions::Wide,
    }
});

/// The lanes of each block, and its maker.
pub(super) fn cut<F: Family>(
    outline: &Outline,
    problem: &Problem,
    lanes: usize,
    values: &[Value<'_>],
) -> Vec<(Placement, Maker)> {
    let sweep = Sweep { outline, problem, lanes, values, stride: values.len() / lanes };
    let (mut blocks, mut first) = (Vec::new(), 0);
    while first < lanes {
        let block = sweep.mixed_block::<F>(first).unwrap_or_else(|| {
            let count = sweep.agreeing(first);
            let maker = alike::<F>(problem.layout, count);
            (Placement::packed(first..first + count.min(maker.lanes)), maker)
        });
        first = block.0.lanes.end;
        blocks.push(block);
    }
    blocks
}

struct Sweep<'a> {
    outline: &'a Outline,
    problem: &'a Problem,
    lanes: usize,
    values: &'a [Value<'a>],
    stride: usize,
}

impl Sweep<'_> {
    /// The number of lanes from `first` on that agree on the grouped parameters.
    fn agreeing(&self, first: usize) -> usize {
        let number = |lane: usize, at: usize| self.values[lane * self.stride + at].number;
        let grouped = (0..self.stride).filter(|&at| self.outline.parameters[at].has(abi::GROUPED));
        let agrees =
            |&lane: &usize| grouped.clone().all(|at| number(lane, at) == number(first, at));
        (first..self.lanes).take_while(agrees).count()
    }

    /// A block of as many groups of equal size as are better off together, if any are.
    fn mixed_block<F: Family>(&self, first: usize) -> Option<(Placement, Maker)> {
        let (layout, size) = (self.problem.layout, self.agreeing(first));
        // A group's returns are fetched in one piece if it is aligned.
        let pitch =
            if self.outline.needs_history && size > 2 { size.next_multiple_of(4) } else { size };
        let room = mixed::<F>(layout, usize::MAX)?.lanes / pitch;
        let joins = |&end: &usize| {
            end <= self.lanes && self.agreeing(end - size) == size && {
                let values = &self.values[first * self.stride..end * self.stride];
                (self.outline.mixes)(self.problem, size, end - first, values)
            }
        };
        let end = (2..=room).map(|groups| first + groups * size).take_while(joins).last()?;
        let placement = Placement { lanes: first..end, size, pitch };
        let maker = mixed::<F>(layout, placement.width())?;
        (end - first >= FEWEST_MIXED).then_some((placement, maker))
    }
}

/// The maker of a block for the first of so many lanes, which agree. With one-hot features a step
/// waits on the last one's weights, and wider blocks fill that wait at little cost.
fn alike<F: Family>(layout: Layout, lanes: usize) -> Maker {
    match (*INSTRUCTIONS, layout, lanes) {
        (Instructions::Baseline, ..) | (_, ONE_HOT | SPARSE, 1) => {
            any_layout::<F, Single<Baseline>, Alike>(layout)
        }
        (_, DENSE, ..=2) => F::maker::<Shaped<Single<Wide>, Alike, DENSE>>(),
        #[cfg(target_arch = "x86_64")]
        (Instructions::Avx512, ..) => match (layout, lanes) {
            (ONE_HOT, 25..) => F::maker::<Shaped<Pack<Avx512, 5>, Alike, ONE_HOT>>(),
            (ONE_HOT, 17..) => F::maker::<Shaped<Pack<Avx512, 3>, Alike, ONE_HOT>>(),
            (DENSE, 25..) => F::maker::<Shaped<Pack<Avx512, 4>, Alike, DENSE>>(),
            (_, 9..) => any_layout::<F, Pack<Avx512, 2>, Alike>(layout),
            _ => any_layout::<F, Pack<Avx512, 1>, Alike>(layout),
        },
        _ => any_layout::<F, Pack<Wide, 2>, Alike>(layout),
    }
}

/// Likewise for lanes that differ in a grouped parameter, if this CPU can mix them.
fn mixed<F: Family>(layout: Layout, lanes: usize) -> Option<Maker> {
    Some(match (*INSTRUCTIONS, layout, lanes) {
        (Instructions::Baseline, ..) => return None,
        #[cfg(target_arch = "x86_64")]
        (Instructions::Avx512, ONE_HOT, 9..) => {
            F::maker::<Shaped<Pack<Avx512, 3>, Mixed, ONE_HOT>>()
        }
        #[cfg(target_arch = "x86_64")]
        (Instructions::Avx512, ONE_HOT, _) => F::maker::<Shaped<Pack<Avx512, 1>, Mixed, ONE_HOT>>(),
        #[cfg(target_arch = "x86_64")]
        (Instructions::Avx512, DENSE, _) => F::maker::<Shaped<Pack<Avx512, 2>, Mixed, DENSE>>(),
        #[cfg(target_arch = "x86_64")]
        (Instructions::Avx512, ..) => F::maker::<Shaped<Pack<Avx512, 2>, Mixed, SPARSE>>(),
        _ => any_layout::<F, Pack<Wide, 2>, Mixed>(layout),
    })
}

fn any_layout<F: Family, V: Vector, G: Grouping>(layout: Layout) -> Maker {
    match layout {
        ONE_HOT => F::maker::<Shaped<V, G, ONE_HOT>>(),
        DENSE => F::maker::<Shaped<V, G, DENSE>>(),
        _ => F::maker::<Shaped<V, G, SPARSE>>(),
    }
}
