//! A number for each configuration in a bank, and the shapes that such numbers come in.

mod grouping;
pub(crate) mod vector;

use std::marker::PhantomData;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use fearless_simd::f64x4;
pub use grouping::{Grouping, Mixed, Uniform};
use vector::{Baseline, InstructionSet, Single, Vector};

use crate::abi::{self, Layout, Parameter};
use crate::{Column, Field, math};

/// How a learner is compiled: its number of lanes, instruction set and layout of features.
/// The SDK picks one at run time.
pub trait Shape: Copy + Send + 'static {
    /// The number of configurations side by side.
    const LANES: usize;
    #[doc(hidden)]
    const LAYOUT: Layout;
    /// For control: there are at most four actions, every state offers them all, and every
    /// entry of a state has the value 1.
    #[doc(hidden)]
    const IS_PLAIN: bool;
    #[doc(hidden)]
    type Vector: Vector;
    #[doc(hidden)]
    type Grouping: Grouping;

    #[doc(hidden)]
    #[inline(always)]
    fn token() -> Token<Self> {
        <Self::Vector as Vector>::Set::token()
    }
}

/// The proof that the CPU has a shape's instructions.
pub type Token<S> = <<<S as Shape>::Vector as Vector>::Set as InstructionSet>::Token;

#[derive(Clone, Copy)]
pub struct ShapeOf<V, G, const LAYOUT: Layout, const PLAIN: bool = false>(PhantomData<(V, G)>);

impl<V: Vector, G: Grouping, const LAYOUT: Layout, const PLAIN: bool> Shape
    for ShapeOf<V, G, LAYOUT, PLAIN>
{
    const IS_PLAIN: bool = PLAIN;
    const LANES: usize = V::LANES;
    const LAYOUT: Layout = LAYOUT;
    type Vector = V;
    type Grouping = G;
}

/// The shape for whatever is the same in all, such as declarations.
pub type AnyShape = ShapeOf<Single<Baseline>, Uniform, { abi::SPARSE }>;

/// A number for each of the configurations that run side by side. It does arithmetic like an
/// `f64`, and mixes with one.
#[derive(Clone, Copy)]
pub struct Lanes<S: Shape>(S::Vector);

impl<S: Shape> Lanes<S> {
    /// The same number in every lane.
    #[inline(always)]
    pub fn splat(value: f64) -> Self {
        Self(S::Vector::splat(value))
    }

    /// Zero in every lane.
    #[inline(always)]
    pub fn zero() -> Self {
        Self::splat(0.0)
    }

    /// Fills each lane in turn. Slower than arithmetic.
    #[inline(always)]
    pub fn from_fn(mut value: impl FnMut(usize) -> f64) -> Self {
        let mut lanes = Self::zero();
        for (lane, number) in lanes.as_mut_slice().iter_mut().enumerate() {
            *number = value(lane);
        }
        lanes
    }

    /// Applies any function to each lane in turn. Slower than arithmetic.
    #[inline(always)]
    pub fn map(self, mut function: impl FnMut(f64) -> f64) -> Self {
        Self::from_fn(|lane| function(self.get(lane)))
    }

    /// One lane's number.
    #[inline(always)]
    pub fn get(&self, lane: usize) -> f64 {
        self.as_slice()[lane]
    }

    /// Every lane's number.
    #[inline(always)]
    pub fn as_slice(&self) -> &[f64] {
        self.0.as_slice()
    }

    /// Every lane's number, to change.
    #[inline(always)]
    pub fn as_mut_slice(&mut self) -> &mut [f64] {
        self.0.as_mut_slice()
    }

    /// `then` in the lanes that are no more than `limit`, and `otherwise` in the rest.
    #[inline(always)]
    pub fn if_at_most(self, limit: impl Into<Self>, then: Self, otherwise: Self) -> Self {
        Self(self.0.if_at_most(limit.into().0, then.0, otherwise.0))
    }

    /// `then` in the lanes that equal `other`, and `otherwise` in the rest.
    #[inline(always)]
    pub fn if_equal(self, other: impl Into<Self>, then: Self, otherwise: Self) -> Self {
        Self(self.0.if_equal(other.into().0, then.0, otherwise.0))
    }

    /// 1 in the lanes that are no more than `limit`, and 0 in the rest.
    #[inline(always)]
    pub fn is_at_most(self, limit: impl Into<Self>) -> Self {
        self.if_at_most(limit, Self::splat(1.0), Self::zero())
    }

    /// For a flag: `then` in the lanes where it is 1, and `otherwise` where it is 0.
    #[inline(always)]
    pub fn select(self, then: Self, otherwise: Self) -> Self {
        self.if_at_most(0.0, otherwise, then)
    }

    /// The greater of two numbers, in each lane.
    #[inline(always)]
    pub fn max(self, other: impl Into<Self>) -> Self {
        Self(self.0.max(other.into().0))
    }

    /// The lesser of two numbers, in each lane.
    #[inline(always)]
    pub fn min(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        self.if_at_most(other, self, other)
    }

    /// The size, in each lane.
    #[inline(always)]
    pub fn abs(self) -> Self {
        self.map(f64::abs)
    }

    /// The square root, in each lane.
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        self.map(f64::sqrt)
    }

    /// The exponential, by [`math::exp`].
    #[inline(always)]
    pub fn exp(self) -> Self {
        self.map(math::exp)
    }

    /// The logarithm, by [`math::ln`].
    #[inline(always)]
    pub fn ln(self) -> Self {
        self.map(math::ln)
    }

    /// The product, for a number that fades step by step. It goes to 0 from about 1e-216, before it
    /// gets so small that the CPU slows down.
    #[inline(always)]
    pub fn faded(self, factor: impl Into<Self>) -> Self {
        flushed(self * factor.into())
    }

    /// The greatest of the lanes.
    #[inline(always)]
    pub(crate) fn greatest(self) -> f64 {
        self.0.greatest()
    }

    /// A bit for each lane that is no more than `limit`.
    #[inline(always)]
    pub(crate) fn lanes_at_most(self, limit: impl Into<Self>) -> u32 {
        self.0.lanes_at_most(limit.into().0)
    }

    /// Turns a row of four numbers for each lane into four numbers in lanes.
    #[inline(always)]
    pub(crate) fn columns(row: impl Fn(usize) -> f64x4<Token<S>>) -> [Self; 4] {
        let [a, b, c, d] = S::Vector::columns(row);
        [Self(a), Self(b), Self(c), Self(d)]
    }

    /// The reverse of [`columns`](Self::columns).
    #[inline(always)]
    pub(crate) fn write_rows([a, b, c, d]: [Self; 4], rows: &mut [f64x4<Token<S>>]) {
        S::Vector::write_rows([a.0, b.0, c.0, d.0], rows);
    }

    #[inline(always)]
    pub(crate) fn any_smaller_than(self, size: f64) -> bool {
        self.0.any_smaller_than(size)
    }

    /// The number that all lanes have, if they agree.
    pub(crate) fn common(&self) -> Option<f64> {
        (1..S::LANES).all(|lane| self.get(lane) == self.get(0)).then(|| self.get(0))
    }
}

/// `f64`, for a number that all lanes share, or [`Lanes<S>`].
pub trait Number<S: Shape>:
    Copy
    + Send
    + From<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<f64, Output = Self>
    + Div<Output = Self>
    + 'static
{
    /// The number in each lane.
    fn lanes(self) -> Lanes<S>;
}

impl<S: Shape> Number<S> for f64 {
    #[inline(always)]
    fn lanes(self) -> Lanes<S> {
        Lanes::splat(self)
    }
}

impl<S: Shape> Number<S> for Lanes<S> {
    #[inline(always)]
    fn lanes(self) -> Self {
        self
    }
}

/// Rounds away what is below 1e-216, so that a fading number never becomes subnormal, where many
/// CPUs slow to a crawl. Numbers above 1e-184 are unchanged.
#[inline(always)]
pub(crate) fn flushed<S: Shape, T: Number<S>>(number: T) -> T {
    const TINY: f64 = 1e-200;
    (number + T::from(TINY)) - T::from(TINY)
}

impl<S: Shape> Field for Lanes<S> {
    fn declare(name: &'static str, help: &'static str) -> Parameter {
        Parameter::new(name, help, abi::REAL).with(abi::PER_LANE)
    }

    fn read(column: Column<'_>) -> Self {
        Self::from_fn(|lane| column.lane(lane).number)
    }
}

impl<S: Shape> From<f64> for Lanes<S> {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self::splat(value)
    }
}

impl<S: Shape> Neg for Lanes<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        0.0 - self
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $assigning_trait:ident $assigning_method:ident),*) => {$(
        impl<S: Shape, T: Into<Self>> $trait<T> for Lanes<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                Self(self.0.$method(other.into().0))
            }
        }

        impl<S: Shape> $trait<Lanes<S>> for f64 {
            type Output = Lanes<S>;

            #[inline(always)]
            fn $method(self, other: Lanes<S>) -> Lanes<S> {
                Lanes::splat(self).$method(other)
            }
        }

        impl<S: Shape, T: Into<Self>> $assigning_trait<T> for Lanes<S> {
            #[inline(always)]
            fn $assigning_method(&mut self, other: T) {
                *self = self.$method(other);
            }
        }
    )*};
}

operators!(
    Add add AddAssign add_assign,
    Sub sub SubAssign sub_assign,
    Mul mul MulAssign mul_assign,
    Div div DivAssign div_assign
);
