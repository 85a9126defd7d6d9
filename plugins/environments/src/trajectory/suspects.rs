//! The columns of a log that have no role, but could have one that the log lacks.

use tdlab_plugin_api::Result;
use tdlab_plugin_api::table::{Contents, Record, Table, UnreadColumn};

use super::episodes::Position;
use super::rows::{Mark, RHO, Ratio, RowReader, TRUNCATED};

/// Ratios have a mean of 1, and probabilities less. A sample's may be off by this factor.
const RATIO_MEANS: std::ops::RangeInclusive<f64> = 0.01..=4.0;
/// In so many rows, ratios would not all go one way.
const TREND_ROWS: u64 = 10;
/// A whole number above this is a time in seconds since 1970, and no count of episodes.
const LEAST_TIMESTAMP: f64 = 1e9;

const RATIO_STEMS: [&str; 10] =
    ["rho", "ratio", "importance", "weight", "prob", "logp", "pi", "mu", "target", "behavio"];

pub(super) struct Suspects {
    all: Vec<Suspect>,
    lacks_ending: bool,
    lacks_ratio: bool,
    has_terminated: bool,
}

struct Suspect {
    column: UnreadColumn,
    /// Whether it would end some episode that no flag does.
    ends_unmarked_row: bool,
    /// By track.
    last_cells: Vec<String>,
    /// Its changes within episodes, or `None` once it has done what an episode's id cannot.
    id_changes: Option<u64>,
    /// Its falls within episodes, or `None` once it has done what a count of steps cannot.
    count_falls: Option<u64>,
}

impl Suspects {
    pub fn new(reader: &RowReader<'_>) -> Self {
        let lacks_ending = !reader.marks_both_endings();
        let lacks_episode = lacks_ending && reader.episode.is_none();
        let lacks_ratio = reader.ratio == Ratio::OnPolicy;
        let suspect = |column| Suspect {
            column,
            ends_unmarked_row: false,
            last_cells: Vec::new(),
            id_changes: lacks_episode.then_some(0),
            count_falls: lacks_episode.then_some(0),
        };
        let mut unread = UnreadColumn::all_in(&reader.table, &reader.columns);
        if !lacks_ending && !lacks_ratio {
            unread.clear();
        }
        Self {
            all: unread.into_iter().map(suspect).collect(),
            lacks_ending,
            lacks_ratio,
            has_terminated: reader.terminated.is_some(),
        }
    }

    #[inline]
    pub fn observe(&mut self, record: &Record<'_>, position: Position, mark: Mark) {
        for suspect in &mut self.all {
            suspect.ends_unmarked_row |= suspect.column.observe(record) && mark == Mark::None;
            if suspect.id_changes.or(suspect.count_falls).is_some() {
                suspect.compare_with_last(record.text(suspect.column.column), position);
            }
        }
    }

    pub fn check(&self, table: &Table<'_>) -> Result<()> {
        let mut doubts = Vec::new();
        for suspect in &self.all {
            if let Some(doubt) = self.doubt_about(suspect) {
                doubts.push((&suspect.column, doubt));
            }
        }
        UnreadColumn::refuse(table, &doubts)
    }

    fn doubt_about(&self, suspect: &Suspect) -> Option<String> {
        let column = &suspect.column;
        if self.lacks_ratio && is_named_like_ratio(column) {
            return Some(ratio_doubt(column));
        }
        let is_time_limit = column.contents.has_ending_word
            || column.is_named_like(&TRUNCATED, &["trunc", "timeout", "limit"]);
        if self.lacks_ending
            && (suspect.ends_unmarked_row || is_time_limit)
            && column.could_be_ending()
        {
            return Some(self.ending_doubt(column));
        }
        if suspect.count_falls.is_some_and(|falls| falls > 0) {
            let remedy = column.mapped_to("step");
            return Some(format!(
                "could count the steps of each episode. If it does, say {remedy}"
            ));
        }
        if self.lacks_ratio && holds_ratios(&column.contents) {
            return Some(ratio_doubt(column));
        }
        let comes_in_runs = |changes: u64| changes > 0 && 2 * changes < column.contents.rows;
        let remedy = column.mapped_to("episode");
        let doubt = format!("could be the episode. If it is, say {remedy}");
        suspect.id_changes.is_some_and(comes_in_runs).then_some(doubt)
    }

    fn ending_doubt(&self, column: &UnreadColumn) -> String {
        let [terminated, truncated, done] =
            ["terminated", "truncated", "done"].map(|key| column.mapped_to(key));
        let beside_terminated = if self.has_terminated {
            "If the column for `terminated` is true there too, map that one to `done`".to_owned()
        } else {
            format!("If it is true just where one is `terminated`, say {terminated}")
        };
        format!(
            "could mark the ends of episodes. If it is true just where one is `truncated`, as by a time \
             limit, say {truncated}. {beside_terminated}. If it is true at the last row of every episode, say \
             {done}. If it marks them in another way, save a column of such flags"
        )
    }
}

fn ratio_doubt(column: &UnreadColumn) -> String {
    format!(
        "could be the importance ratio `rho`: an action's probability under the target policy, over \
         that under the behaviour policy. If it is, say {}. If it is one of the two, map it to \
         `target_probability` or `behaviour_probability`. If it is a logarithm, save the number itself",
        column.mapped_to("rho")
    )
}

impl Suspect {
    fn compare_with_last(&mut self, cell: &str, Position { track, starts_episode }: Position) {
        self.last_cells.resize(self.last_cells.len().max(track + 1), String::new());
        let last = &mut self.last_cells[track];
        let number = cell.parse::<f64>().ok();
        let is_time = cell.contains(':')
            || number.is_some_and(|number| number.fract() != 0.0 || number > LEAST_TIMESTAMP);
        if cell.is_empty() || is_time || (starts_episode && cell == last) {
            self.id_changes = None;
        }
        if !starts_episode {
            self.id_changes = self.id_changes.map(|changes| changes + u64::from(cell != last));
            self.count_falls = match (last.parse::<f64>().ok(), number) {
                (Some(last), Some(number)) if number == last + 1.0 => self.count_falls,
                (Some(last), Some(number @ (0.0 | 1.0))) if number < last => {
                    self.count_falls.map(|falls| falls + 1)
                }
                _ => None,
            };
        }
        cell.clone_into(last);
    }
}

/// A column of ones would change nothing.
fn is_named_like_ratio(column: &UnreadColumn) -> bool {
    let contents = &column.contents;
    let varies = contents.rises || contents.falls;
    column.is_named_like(&RHO, &RATIO_STEMS)
        && contents.mean().is_some_and(|mean| varies || mean != 1.0)
}

fn holds_ratios(contents: &Contents) -> bool {
    let goes_one_way = !(contents.rises && contents.falls);
    let is_trend = goes_one_way && (contents.rows >= TREND_ROWS || !contents.has_fraction);
    contents.mean().is_some_and(|mean| RATIO_MEANS.contains(&mean))
        && contents.has_other_than_flags
        && !contents.has_negative
        && !is_trend
}
