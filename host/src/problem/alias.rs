//! Walker's alias method: one random number and one lookup pick among any number of things.

/// The threshold of a bucket that has only one thing.
pub(super) const NO_ALIAS: u64 = u64::MAX;

/// The buckets of one choice, of which there is a power of two.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct BucketRange {
    /// So that one load fetches both: the first bucket in the high half, and a mask in the low.
    packed: u64,
}

impl BucketRange {
    pub const NONE: Self = Self { packed: u64::MAX };

    fn new(first: usize, count: usize) -> Self {
        Self { packed: (first as u64) << 32 | (count as u64 - 1) }
    }

    pub fn pick(self, draw: u64) -> usize {
        let first = (self.packed >> 32) as usize;
        let mask = self.packed as u32;
        first + (mask & draw as u32) as usize
    }
}

/// One of two ranges. Choosing takes neither a branch nor a load that must wait for the choice.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    first: u64,
    differing_bits: u64,
}

impl Choice {
    pub fn new(first: BucketRange, second: BucketRange) -> Self {
        Self { first: first.packed, differing_bits: first.packed ^ second.packed }
    }

    pub fn take(self, is_second: bool) -> BucketRange {
        let all_or_none = u64::from(is_second).wrapping_neg();
        BucketRange { packed: self.first ^ (self.differing_bits & all_or_none) }
    }
}

/// Holds its own thing below the threshold, and its alias from there.
#[derive(Clone, Copy)]
pub(super) struct Bucket {
    pub threshold: u64,
    /// Its own and its alias, in an array so that the choice needs no branch.
    pub things: [u32; 2],
}

/// Vose's construction, for things that are numbered from `first_thing`. It uses `chances` as its
/// scratch space.
pub(super) fn push_buckets(
    chances: &mut Vec<f64>,
    first_thing: u32,
    all: &mut Vec<Bucket>,
) -> BucketRange {
    let last_index = chances.len() - 1;
    let count = chances.len().next_power_of_two();
    // From here on, a full bucket has a chance of 1.
    chances.resize(count, 0.0);
    for chance in chances.iter_mut() {
        *chance *= count as f64;
    }
    let first_bucket = all.len();
    all.extend((0..count).map(|index| Bucket {
        threshold: NO_ALIAS,
        things: [first_thing + index.min(last_index) as u32; 2],
    }));
    let buckets = &mut all[first_bucket..];
    let (mut underfull, mut overfull): (Vec<usize>, Vec<usize>) =
        (0..count).partition(|&index| chances[index] < 1.0);
    while let Some(taker) = underfull.pop()
        && let Some(&giver) = overfull.last()
    {
        let Bucket { threshold, things: [_, alias] } = &mut buckets[taker];
        *threshold = (chances[taker] * 2_f64.powi(64)) as u64;
        *alias = first_thing + giver as u32;
        chances[giver] -= 1.0 - chances[taker];
        if chances[giver] < 1.0 {
            overfull.pop();
            underfull.push(giver);
        }
    }
    BucketRange::new(first_bucket, count)
}
