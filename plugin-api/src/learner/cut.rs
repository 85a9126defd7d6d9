//! How a bank's lanes are cut into blocks, as wide as the CPU's vectors suit.

use super::block::{AllSettings, AnyShape, Block, Vectorised};
use super::glue::Family;
#[cfg(target_arch = "x86_64")]
use super::shape::{Avx2, Avx512};
use super::shape::{Baseline, Pack, Shape, Shaped, Single, Vector};
use crate::Result;
use crate::abi::{self, DENSE, ONE_HOT, Problem, SPARSE, Value};

/// Fewer lanes than this, if they differ in a grouped parameter, are faster one by one.
const FEWEST_MIXED: usize = 3;

#[derive(Clone, Copy)]
#[cfg(target_arch = "x86_64")]
enum Instructions {
    Baseline,
    Avx2,
    Avx512,
}

/// The best that the CPU has, unless `TDLAB_SIMD` asks for less.
#[cfg(target_arch = "x86_64")]
static INSTRUCTIONS: std::sync::LazyLock<Instructions> = std::sync::LazyLock::new(|| {
    match (fearless_simd::Level::new(), std::env::var("TDLAB_SIMD").as_deref()) {
        (_, Ok("baseline")) => {}
        (level, Ok("avx2")) if level.as_avx2().is_some() => return Instructions::Avx2,
        (level, _) if level.as_avx512().is_some() => return Instructions::Avx512,
        (level, _) if level.as_avx2().is_some() => return Instructions::Avx2,
        _ => {}
    }
    Instructions::Baseline
});

type MakeBlock = fn(Problem, usize, &[Value<'_>]) -> Result<Box<dyn Block>>;

/// The number of lanes in each block, and its maker.
pub(super) fn cut<F: Family>(
    problem: &Problem,
    lanes: usize,
    values: &[Value<'_>],
) -> Vec<(usize, MakeBlock)> {
    type Settings<F> = AllSettings<AnyShape, <F as Family>::In<AnyShape>>;
    let (declared, stride) = (Settings::<F>::declare(), values.len() / lanes);
    let agree = |a: &usize, b: &usize| {
        let mut grouped = (0..stride).filter(|&at| declared[at].has(abi::GROUPED));
        grouped.all(|at| values[a * stride + at].number == values[b * stride + at].number)
    };
    let groups: Vec<usize> = Vec::from_iter(0..lanes).chunk_by(agree).map(<[usize]>::len).collect();
    let mixes = |agreeing: &usize| Settings::<F>::mixes(problem, *agreeing);
    let mut blocks = Vec::new();
    for together in groups.chunk_by(|a, b| mixes(a) && mixes(b)) {
        let all = [together.iter().sum()];
        for mut left in if all[0] >= FEWEST_MIXED { &all } else { together }.iter().copied() {
            while left > 0 {
                let (width, make) = widest::<F>(problem.layout, left);
                blocks.push((width.min(left), make));
                left -= width.min(left);
            }
        }
    }
    blocks
}

/// The width and the maker of the block for the first of `lanes` lanes. With one-hot features a
/// step waits on the last one's weights, and wider blocks fill that wait at little cost.
fn widest<F: Family>(layout: abi::Layout, lanes: usize) -> (usize, MakeBlock) {
    fn exactly<F: Family, V: Vector, const LAYOUT: abi::Layout>() -> (usize, MakeBlock) {
        (Shaped::<V, LAYOUT>::LANES, Vectorised::<Shaped<V, LAYOUT>, F::In<_>>::boxed)
    }
    fn with<F: Family, V: Vector>(layout: abi::Layout) -> (usize, MakeBlock) {
        match layout {
            ONE_HOT => exactly::<F, V, ONE_HOT>(),
            DENSE => exactly::<F, V, DENSE>(),
            _ => exactly::<F, V, SPARSE>(),
        }
    }
    #[cfg(target_arch = "x86_64")]
    match (*INSTRUCTIONS, layout, lanes) {
        (Instructions::Baseline, ..) | (_, ONE_HOT | SPARSE, 1) => {}
        (_, DENSE, ..=3) => return exactly::<F, Single<Avx2>, DENSE>(),
        (Instructions::Avx2, ..) => return with::<F, Pack<Avx2, 2>>(layout),
        (_, ONE_HOT, 25..) => return exactly::<F, Pack<Avx512, 5>, ONE_HOT>(),
        (_, ONE_HOT, 9..) => return exactly::<F, Pack<Avx512, 3>, ONE_HOT>(),
        (_, DENSE, 25..) => return exactly::<F, Pack<Avx512, 4>, DENSE>(),
        (_, SPARSE, 17..) => return exactly::<F, Pack<Avx512, 4>, SPARSE>(),
        _ => return with::<F, Pack<Avx512, 1>>(layout),
    }
    if lanes == 1 {
        with::<F, Single<Baseline>>(layout)
    } else {
        with::<F, Pack<Baseline, 1>>(layout)
    }
}
