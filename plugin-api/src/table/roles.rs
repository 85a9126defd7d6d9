//! What a column can hold, and the names that people give it.

/// What divides the words of a name.
pub(super) const SEPARATORS: [char; 5] = ['_', ' ', '-', '.', '/'];

/// What a column holds.
#[derive(PartialEq)]
pub struct Role {
    /// Its usual name, which is also its key under `columns`.
    pub name: &'static str,
    /// Other names that can mean nothing else, divided by spaces, as [`spelling`] gives them.
    pub spellings: &'static str,
    /// Whether it may take several columns.
    pub is_vector: bool,
}

impl Role {
    /// A role for one column.
    pub const fn new(name: &'static str, spellings: &'static str) -> Self {
        Self { name, spellings, is_vector: false }
    }

    /// The same for any number of columns.
    pub const fn vector(self) -> Self {
        Self { is_vector: true, ..self }
    }

    /// Whether a [`spelling`] is one of this role's, in the singular or the plural.
    pub(super) fn is_spelt(&self, spelt: &str) -> bool {
        // One or two letters and an s are no plural: `ns` and `is` are other words.
        let singular = spelt.strip_suffix('s').filter(|singular| singular.len() > 2);
        let name = spelling(self.name);
        let mut spellings = self.spellings.split(' ').chain([name.as_str()]);
        !spelt.is_empty() && spellings.any(|known| known == spelt || Some(known) == singular)
    }
}

/// A name without its case or punctuation: `Next State` is `nextstate`, and `s'` and `s_` are `sprime`.
pub fn spelling(name: &str) -> String {
    let letters = name.chars().filter(|letter| letter.is_alphanumeric());
    let letters = String::from_iter(letters.flat_map(char::to_lowercase));
    let is_primed = name.ends_with(['\'', '′', '’', '_']);
    if is_primed { letters + "prime" } else { letters }
}

/// Whether a column's name is that of a timestamp or a note.
pub(super) fn is_time_or_note(name: &str) -> bool {
    const LAST_WORDS: &str = "time timestamp ts date datetime at elapsed clock duration seconds sec ms utc note notes remark remarks comment comments description";
    let last_word = spelling(name.rsplit(SEPARATORS).next().unwrap_or(""));
    let spelt = spelling(name);
    // A time that runs out is an ending.
    let is_time_limit = spelt.contains("outof");
    (LAST_WORDS.split(' ').any(|word| word == last_word) && !is_time_limit)
        || ["timestamp", "walltime", "elapsed"].iter().any(|word| spelt.contains(word))
}

/// The state that a row starts in.
pub const STATE: Role = Role::new(
    "state",
    "s st o obs observation currentstate from fromstate statefrom idstatefrom idstate stateid \
     stateidx stateindex",
)
.vector();

/// The state that it leads to.
pub const NEXT_STATE: Role = Role::new(
    "next_state",
    "sp sprime s2 ns nexts snext st1 stp1 next nextobs obsnext obsprime obs2 newobs nextobservation \
     observationnext newobservation statenext stateprime state2 newstate to tostate stateto idstateto \
     nextstateid nextstateidx nextstateindex",
)
.vector();

/// The action taken.
pub const ACTION: Role = Role::new("action", "a at act idaction actionid actionidx").vector();

/// The reward for it.
pub const REWARD: Role = Role::new("reward", "r rt rt1 rtp1 rew");

/// The chance of a model's outcome, or of a policy's action.
pub const PROBABILITY: Role = Role::new("probability", "p pr prob probabilities chance pi");

/// Whether the row ends its episode, with no reward to come.
pub const TERMINATED: Role =
    Role::new("terminated", "terminal termination term isterminal isterminated");

/// Whether the row ends its episode, in either way.
pub const DONE: Role = Role::new("done", "isdone episodedone");
