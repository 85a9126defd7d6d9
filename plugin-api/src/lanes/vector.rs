//! The vectors behind [`Lanes`](super::Lanes), and the instruction sets that run them.

use std::marker::PhantomData;
use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd::{Simd, f64x4, f64x8};

/// The lanes in each vector of a [`Pack`].
pub const VECTOR_LANES: usize = 8;

/// There is no fused multiply-add here, so that every CPU rounds a step alike.
pub trait Vector: Copy + Send + 'static {
    const LANES: usize;
    type Set: InstructionSet;
    fn splat(value: f64) -> Self;
    fn as_slice(&self) -> &[f64];
    fn as_mut_slice(&mut self) -> &mut [f64];
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn div(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn greatest(self) -> f64;
    fn any_smaller_than(self, size: f64) -> bool;
    /// A bit for each lane.
    fn lanes_at_most(self, limit: Self) -> u32;
    /// Turns a row of four numbers for each lane into four vectors.
    fn columns(row: impl Fn(usize) -> f64x4<<Self::Set as InstructionSet>::Token>) -> [Self; 4];
    /// The reverse.
    fn write_rows(columns: [Self; 4], rows: &mut [f64x4<<Self::Set as InstructionSet>::Token>]);
    fn if_at_most(self, limit: Self, then: Self, otherwise: Self) -> Self;
    fn if_equal(self, other: Self, then: Self, otherwise: Self) -> Self;
    /// Runs inlined code with the instruction set switched on.
    fn run<R>(code: impl FnOnce() -> R) -> R;
}

pub trait InstructionSet: Copy + Send + 'static {
    type Token: Simd;
    /// Whether one register holds a vector of [`VECTOR_LANES`].
    const HOLDS_A_VECTOR: bool = <Self::Token as Simd>::f64s::LEN >= VECTOR_LANES;
    fn token() -> Self::Token;
}

macro_rules! instruction_set {
    ($name:ident, $token:ty) => {
        #[derive(Clone, Copy)]
        pub struct $name;

        impl InstructionSet for $name {
            type Token = $token;

            #[inline(always)]
            #[allow(unused_unsafe, reason = "a set that the target always has needs none")]
            fn token() -> $token {
                // SAFETY: plugins cannot name this type, and `partition` makes a block of a shape
                // with it only after `Level::new` has found the instructions.
                unsafe { <$token>::assume_supported() }
            }
        }
    };
}

// Every CPU of an architecture has `Baseline`, and nearly every one has `Wide`.
std::cfg_select! {
    target_arch = "x86_64" => {
        instruction_set!(Baseline, fearless_simd::Sse2);
        instruction_set!(Wide, fearless_simd::Avx2);
        instruction_set!(Avx512, fearless_simd::Avx512);
    }
    target_arch = "aarch64" => {
        instruction_set!(Baseline, fearless_simd::Neon);
        pub type Wide = Baseline;
    }
    _ => {
        #[derive(Clone, Copy)]
        pub struct Baseline;
        pub type Wide = Baseline;

        impl InstructionSet for Baseline {
            type Token = fearless_simd::Fallback;

            fn token() -> Self::Token {
                fearless_simd::Fallback::new()
            }
        }
    }
}

#[derive(Clone, Copy)]
#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
pub enum Instructions {
    Baseline,
    Wide,
    Avx512,
}

/// The best that the CPU has, unless `TDLAB_SIMD` asks for less.
pub static INSTRUCTIONS: LazyLock<Instructions> =
    LazyLock::new(|| match (fearless_simd::Level::new(), std::env::var("TDLAB_SIMD").as_deref()) {
        (_, Ok("baseline")) => Instructions::Baseline,
        #[cfg(target_arch = "x86_64")]
        (level, _) if level.as_avx2().is_none() => Instructions::Baseline,
        #[cfg(target_arch = "x86_64")]
        (level, asked) if level.as_avx512().is_some() && asked != Ok("avx2") => {
            Instructions::Avx512
        }
        _ => Instructions::Wide,
    });

/// A lone configuration. The instruction set serves loops along dense features.
#[derive(Clone, Copy)]
pub struct Single<I>(f64, PhantomData<I>);

/// `N` vectors of eight configurations, which hide one another's latency.
#[derive(Clone, Copy)]
pub struct Pack<I: InstructionSet, const N: usize>([f64x8<I::Token>; N]);

macro_rules! arithmetic {
    (single: $($name:ident $operator:tt)*) => {$(
        #[inline(always)]
        fn $name(self, other: Self) -> Self {
            Self(self.0 $operator other.0, PhantomData)
        }
    )*};
    (pack: $($name:ident $operator:tt)*) => {$(
        #[inline(always)]
        fn $name(mut self, other: Self) -> Self {
            for part in 0..N {
                self.0[part] $operator other.0[part];
            }
            self
        }
    )*};
}

impl<I: InstructionSet> Vector for Single<I> {
    const LANES: usize = 1;
    type Set = I;

    arithmetic!(single: add + sub - mul * div /);

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        if self.0 > other.0 { self } else { other }
    }

    #[inline(always)]
    fn greatest(self) -> f64 {
        self.0
    }

    #[inline(always)]
    fn lanes_at_most(self, limit: Self) -> u32 {
        u32::from(self.0 <= limit.0)
    }

    #[inline(always)]
    fn columns(row: impl Fn(usize) -> f64x4<I::Token>) -> [Self; 4] {
        let [a, b, c, d] = *row(0);
        [Self::splat(a), Self::splat(b), Self::splat(c), Self::splat(d)]
    }

    #[inline(always)]
    fn write_rows([a, b, c, d]: [Self; 4], rows: &mut [f64x4<I::Token>]) {
        rows[0] = f64x4::simd_from(I::token(), [a.0, b.0, c.0, d.0]);
    }

    #[inline(always)]
    fn splat(value: f64) -> Self {
        Self(value, PhantomData)
    }

    #[inline(always)]
    fn as_slice(&self) -> &[f64] {
        std::slice::from_ref(&self.0)
    }

    #[inline(always)]
    fn as_mut_slice(&mut self) -> &mut [f64] {
        std::slice::from_mut(&mut self.0)
    }

    #[inline(always)]
    fn if_at_most(self, limit: Self, then: Self, otherwise: Self) -> Self {
        if self.0 <= limit.0 { then } else { otherwise }
    }

    #[inline(always)]
    fn if_equal(self, other: Self, then: Self, otherwise: Self) -> Self {
        if self.0 == other.0 { then } else { otherwise }
    }

    #[inline(always)]
    fn any_smaller_than(self, size: f64) -> bool {
        self.0.abs() < size
    }

    #[inline(always)]
    fn run<R>(code: impl FnOnce() -> R) -> R {
        I::token().vectorize(code)
    }
}

impl<I: InstructionSet, const N: usize> Vector for Pack<I, N> {
    const LANES: usize = VECTOR_LANES * N;
    type Set = I;

    arithmetic!(pack: add += sub -= mul *= div /=);

    #[inline(always)]
    fn max(mut self, other: Self) -> Self {
        for part in 0..N {
            self.0[part] = self.0[part].max(other.0[part]);
        }
        self
    }

    #[inline(always)]
    fn greatest(self) -> f64 {
        let mut greatest = self.0[0];
        for &part in &self.0[1..] {
            greatest = greatest.max(part);
        }
        greatest.reduce_max()
    }

    #[inline(always)]
    fn lanes_at_most(self, limit: Self) -> u32 {
        let mut bits = 0;
        for part in 0..N {
            bits |= self.0[part].simd_le(limit.0[part]).to_bitmask() << (part * VECTOR_LANES);
        }
        bits as u32
    }

    #[inline(always)]
    fn columns(row: impl Fn(usize) -> f64x4<I::Token>) -> [Self; 4] {
        let mut columns = [Self::splat(0.0); 4];
        for part in 0..N {
            let first = part * VECTOR_LANES;
            let (even_low, odd_low) = row(first)
                .combine(row(first + 1))
                .deinterleave(row(first + 2).combine(row(first + 3)));
            let (even_high, odd_high) = row(first + 4)
                .combine(row(first + 5))
                .deinterleave(row(first + 6).combine(row(first + 7)));
            (columns[0].0[part], columns[2].0[part]) = even_low.deinterleave(even_high);
            (columns[1].0[part], columns[3].0[part]) = odd_low.deinterleave(odd_high);
        }
        columns
    }

    #[inline(always)]
    fn write_rows([a, b, c, d]: [Self; 4], rows: &mut [f64x4<I::Token>]) {
        for part in 0..N {
            let rows = &mut rows[part * VECTOR_LANES..][..VECTOR_LANES];
            let (even_low, even_high) = a.0[part].interleave(c.0[part]);
            let (odd_low, odd_high) = b.0[part].interleave(d.0[part]);
            let (first, second) = even_low.interleave(odd_low);
            let (third, fourth) = even_high.interleave(odd_high);
            (rows[0], rows[1]) = first.split();
            (rows[2], rows[3]) = second.split();
            (rows[4], rows[5]) = third.split();
            (rows[6], rows[7]) = fourth.split();
        }
    }

    #[inline(always)]
    fn splat(value: f64) -> Self {
        Self([f64x8::splat(I::token(), value); N])
    }

    #[inline(always)]
    fn as_slice(&self) -> &[f64] {
        const { assert!(size_of::<Self>() == Self::LANES * size_of::<f64>()) };
        // SAFETY: each vector derefs to its eight numbers, and by its size holds nothing else.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), Self::LANES) }
    }

    #[inline(always)]
    fn as_mut_slice(&mut self) -> &mut [f64] {
        // SAFETY: as in `as_slice`.
        unsafe { std::slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), Self::LANES) }
    }

    #[inline(always)]
    fn if_at_most(mut self, limit: Self, then: Self, otherwise: Self) -> Self {
        for part in 0..N {
            self.0[part] =
                self.0[part].simd_le(limit.0[part]).select(then.0[part], otherwise.0[part]);
        }
        self
    }

    #[inline(always)]
    fn if_equal(mut self, other: Self, then: Self, otherwise: Self) -> Self {
        for part in 0..N {
            self.0[part] =
                self.0[part].simd_eq(other.0[part]).select(then.0[part], otherwise.0[part]);
        }
        self
    }

    #[inline(always)]
    fn any_smaller_than(self, size: f64) -> bool {
        let mut any = false;
        for part in self.0 {
            any |= part.abs().simd_lt(size).any_true();
        }
        any
    }

    #[inline(always)]
    fn run<R>(code: impl FnOnce() -> R) -> R {
        I::token().vectorize(code)
    }
}
