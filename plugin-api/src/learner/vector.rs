//! The vectors behind [`Lanes`](super::Lanes), and the instruction sets that run them.

use std::marker::PhantomData;

use fearless_simd::prelude::*;
use fearless_simd::{Simd, f64x8};

/// The lanes in each vector of a [`Pack`].
pub const VECTOR_LANES: usize = 8;

/// There is no fused multiply-add here, so that every CPU rounds a step alike.
pub trait Vector: Copy + Send + 'static {
    const LANES: usize;
    fn splat(value: f64) -> Self;
    fn as_slice(&self) -> &[f64];
    fn as_mut_slice(&mut self) -> &mut [f64];
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn div(self, other: Self) -> Self;
    fn any_smaller_than(self, size: f64) -> bool;
    fn if_at_most(self, limit: Self, then: Self, otherwise: Self) -> Self;
    /// Runs inlined code with the instruction set switched on.
    fn run<R>(code: impl FnOnce() -> R) -> R;
}

pub trait InstructionSet: Copy + Send + 'static {
    type Token: Simd;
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

    arithmetic!(single: add + sub - mul * div /);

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

    arithmetic!(pack: add += sub -= mul *= div /=);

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
