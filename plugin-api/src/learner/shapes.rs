//! The shapes that a learner is compiled in, and which one suits some lanes.
//!
//! A shape is compiled only if it can be reached once the constants are known.

use super::block::{BlockFactory, LearnerFamily};
use crate::abi::{DENSE, Layout, ONE_HOT, SPARSE};
#[cfg(target_arch = "x86_64")]
use crate::lanes::vector::Avx512;
use crate::lanes::vector::{Baseline, INSTRUCTIONS, Instructions, Pack, Single, Vector, Wide};
use crate::lanes::{AnyShape, Grouping, Mixed, ShapeOf, Uniform};

/// A build without `--release` has only two or three shapes, so that it is quick.
pub(crate) const IS_DEVELOPMENT_BUILD: bool = cfg!(development_build);

/// How many shapes a release build has. Results are the same but for rounding.
#[derive(Clone, Copy)]
pub enum Shapes {
    /// One for each size of sweep.
    All,
    /// Under half as many. Very large sweeps are a little slower, and so are those of only λ or n.
    Main,
}

/// The factory of a block for the first of so many lanes, which agree. With one-hot features a step
/// waits on the last one's weights, and wider blocks fill that wait at little cost.
pub(super) fn uniform<F: LearnerFamily>(layout: Layout, lanes: usize) -> BlockFactory {
    if IS_DEVELOPMENT_BUILD {
        return match (*INSTRUCTIONS, lanes) {
            (Instructions::Baseline, _) | (_, 1) => F::factory::<AnyShape>(),
            _ => F::factory::<ShapeOf<Pack<Wide, 2>, Uniform, SPARSE>>(),
        };
    }
    match (*INSTRUCTIONS, layout, lanes) {
        (Instructions::Baseline, ..) | (_, ONE_HOT | SPARSE, 1) => {
            any_layout::<F, Single<Baseline>, Uniform>(layout)
        }
        (_, DENSE, ..=2) => F::factory::<ShapeOf<Single<Wide>, Uniform, DENSE>>(),
        #[cfg(target_arch = "x86_64")]
        (Instructions::Avx512, ..) => match (layout, lanes) {
            _ if const { matches!(F::SHAPES, Shapes::Main) } => {
                any_layout::<F, Pack<Avx512, 2>, Uniform>(layout)
            }
            (ONE_HOT, 25..) => F::factory::<ShapeOf<Pack<Avx512, 5>, Uniform, ONE_HOT>>(),
            (ONE_HOT, 17..) => F::factory::<ShapeOf<Pack<Avx512, 3>, Uniform, ONE_HOT>>(),
            (DENSE, 25..) => F::factory::<ShapeOf<Pack<Avx512, 4>, Uniform, DENSE>>(),
            (_, 9..) => any_layout::<F, Pack<Avx512, 2>, Uniform>(layout),
            _ => any_layout::<F, Pack<Avx512, 1>, Uniform>(layout),
        },
        _ => any_layout::<F, Pack<Wide, 2>, Uniform>(layout),
    }
}

/// Likewise for lanes that differ in a grouped parameter, if this CPU can mix them.
pub(super) fn mixed<F: LearnerFamily>(layout: Layout, lanes: usize) -> Option<BlockFactory> {
    if const { matches!(F::SHAPES, Shapes::Main) } {
        return None;
    }
    if IS_DEVELOPMENT_BUILD {
        // Returns that are not due show only here, so `plugin check` needs it.
        let can_mix = layout == ONE_HOT && !matches!(*INSTRUCTIONS, Instructions::Baseline);
        if const { F::LEARNS_FROM_RETURNS } && can_mix {
            return Some(F::factory::<ShapeOf<Pack<Wide, 2>, Mixed, ONE_HOT>>());
        }
        return None;
    }
    Some(match (*INSTRUCTIONS, layout, lanes) {
        (Instructions::Baseline, ..) => return None,
        #[cfg(target_arch = "x86_64")]
        (Instructions::Avx512, ONE_HOT, 9..) => {
            F::factory::<ShapeOf<Pack<Avx512, 3>, Mixed, ONE_HOT>>()
        }
        #[cfg(target_arch = "x86_64")]
        (Instructions::Avx512, ONE_HOT, _) => {
            F::factory::<ShapeOf<Pack<Avx512, 1>, Mixed, ONE_HOT>>()
        }
        #[cfg(target_arch = "x86_64")]
        (Instructions::Avx512, DENSE, _) => F::factory::<ShapeOf<Pack<Avx512, 2>, Mixed, DENSE>>(),
        #[cfg(target_arch = "x86_64")]
        (Instructions::Avx512, ..) => F::factory::<ShapeOf<Pack<Avx512, 2>, Mixed, SPARSE>>(),
        _ => any_layout::<F, Pack<Wide, 2>, Mixed>(layout),
    })
}

fn any_layout<F: LearnerFamily, V: Vector, G: Grouping>(layout: Layout) -> BlockFactory {
    match layout {
        ONE_HOT => F::factory::<ShapeOf<V, G, ONE_HOT>>(),
        DENSE => F::factory::<ShapeOf<V, G, DENSE>>(),
        _ => F::factory::<ShapeOf<V, G, SPARSE>>(),
    }
}
