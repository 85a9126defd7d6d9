//! Putting more runs in order than fit in memory, a window of them at a time.

use std::ops::Range;

use itertools::Itertools;

use crate::record::Record;

/// The memory for runs that are being put in order.
const SORT_BYTES: usize = 64 << 20;

/// The order in which runs are visited. Either way, a configuration's runs come in theirs.
#[derive(Clone, Copy)]
pub enum Order {
    ByConfiguration,
    /// Nearer to how they are stored, and so quicker.
    ByRun,
}

impl Order {
    /// A number that sorts runs in this order. Each of its halves holds one part of the id.
    fn place(self, record: &Record) -> u64 {
        let configuration = record.id.configuration as u64;
        match self {
            Self::ByConfiguration => configuration << 32 | record.id.run,
            Self::ByRun => record.id.run << 32 | configuration,
        }
    }

    /// The places from the first of these runs to the last.
    pub(super) fn span(self, records: &[Record]) -> Range<u64> {
        let ends = records.iter().map(|record| self.place(record)).minmax().into_option();
        ends.map_or(0..0, |(first, last)| first..last + 1)
    }
}

/// The runs whose places are in a range. That is cut short whenever they outgrow [`SORT_BYTES`].
pub(super) struct Window {
    order: Order,
    pub places: Range<u64>,
    pub records: Vec<Record>,
    bytes: usize,
}

impl Window {
    pub fn new(order: Order, places: Range<u64>) -> Self {
        Self { order, places, records: Vec::new(), bytes: 0 }
    }

    pub fn overlaps(&self, span: &Range<u64>) -> bool {
        span.end > self.places.start && span.start < self.places.end
    }

    pub fn add(&mut self, records: Vec<Record>) {
        for record in records {
            if self.places.contains(&self.order.place(&record)) {
                self.bytes += record.bytes();
                self.records.push(record);
            }
        }
        if self.bytes > SORT_BYTES {
            self.drop_later_half();
        }
    }

    fn drop_later_half(&mut self) {
        self.sort();
        let first = self.order.place(&self.records[0]);
        let middle = self.order.place(&self.records[self.records.len() / 2]);
        self.places.end = middle.max(first + 1);
        self.records.retain(|record| self.order.place(record) < self.places.end);
        self.bytes = self.records.iter().map(Record::bytes).sum();
    }

    pub fn sort(&mut self) {
        self.records.sort_unstable_by_key(|record| self.order.place(record));
    }
}
