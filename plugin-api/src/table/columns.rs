//! Which of a table's columns has which role.

use super::pairs::Pairs;
use super::reader::is_row_label;
use super::roles::{NEXT_STATE, Role, STATE, spelling};
use crate::{Mapping, Result};

/// The key under `columns` for those that are not to be read.
const IGNORE: &str = "ignore";

/// The columns of each role. A role goes by the user's mapping, or else by its usual name, or else
/// by another spelling of that.
pub struct Columns {
    found: Vec<(&'static Role, Vec<usize>)>,
    /// Those that have no role yet, and that the user has not said to ignore.
    free: Vec<usize>,
    fault: Option<String>,
}

impl Columns {
    pub(super) fn check_keys(roles: &[&Role], mapping: &Mapping) -> Result<()> {
        let keys = Vec::from_iter(roles.iter().map(|role| role.name).chain([IGNORE]));
        let is_known = |key: &str| keys.iter().any(|known| is_key(key, known));
        match mapping.pairs.iter().find(|(key, name)| !is_known(key) || name.is_none()) {
            Some((key, _)) => Err(format!(
                "`columns` cannot have `{key}` there; write what a column holds and then its name \
                 in the file, as in `{{state: s}}`. The keys are {}",
                keys.join(", ")
            )),
            None => Ok(()),
        }
    }

    pub(super) fn find(header: &[String], roles: &[&'static Role], mapping: &Mapping) -> Self {
        let ignored = Vec::from_iter(names_under(mapping, IGNORE).flat_map(|it| named(header, it)));
        let free = (0..header.len()).filter(|column| !ignored.contains(column)).collect();
        let mut columns = Self { found: Vec::new(), free, fault: None };
        for role in roles {
            columns.take_mapped(header, role, mapping);
        }
        for role in roles {
            columns.take_only(header, role, |spelt| spelt == spelling(role.name));
        }
        if roles.contains(&&NEXT_STATE) && !columns.has(&STATE) && !columns.has(&NEXT_STATE) {
            let pairs = Pairs::find(header, &columns.free, roles);
            columns.fault = columns.fault.or(pairs.doubt);
            columns.take(&STATE, pairs.states);
            columns.take(&NEXT_STATE, pairs.next_states);
        }
        for role in roles {
            columns.take_only(header, role, |spelt| role.is_spelt(spelt));
        }
        columns.free.retain(|&column| !is_row_label(&header[column]));
        columns
    }

    fn take_mapped(&mut self, header: &[String], role: &'static Role, mapping: &Mapping) {
        let mut positions = Vec::new();
        for name in names_under(mapping, role.name) {
            match named(header, name)[..] {
                [position] if self.free.contains(&position) => positions.push(position),
                [_] => self.fault = Some(format!("`columns` has `{name}` twice")),
                [] => self.fault = Some(format!("`columns` has `{name}`, but the file does not")),
                _ => self.fault = Some(format!("two columns are called `{name}`")),
            }
        }
        if positions.len() > 1 && !role.is_vector {
            self.fault = Some(format!("`{}` can be only one column", role.name));
        }
        self.take(role, positions);
    }

    /// Gives a role that has no column the one whose spelling `fits`.
    fn take_only(&mut self, header: &[String], role: &'static Role, fits: impl Fn(&str) -> bool) {
        if self.has(role) {
            return;
        }
        let fitting = self.free.iter().copied().filter(|&column| fits(&spelling(&header[column])));
        let positions = Vec::from_iter(fitting);
        if let [first, second, ..] = positions[..] {
            let [first, second] = [&header[first], &header[second]];
            self.fault = Some(if first == second {
                format!("two columns are called `{first}`")
            } else {
                let key = role.name;
                format!(
                    "`{first}` or `{second}` could be the {key}, so say which: `columns: {{{key}: NAME}}`"
                )
            });
        }
        self.take(role, positions);
    }

    fn take(&mut self, role: &'static Role, positions: Vec<usize>) {
        self.free.retain(|column| !positions.contains(column));
        self.found.extend((!positions.is_empty()).then_some((role, positions)));
    }

    pub(super) fn fault(&self) -> Option<&str> {
        self.fault.as_deref()
    }

    /// Whether some column has the role.
    pub fn has(&self, role: &Role) -> bool {
        self.of(role).is_some()
    }

    /// The position of a role's column.
    pub fn of(&self, role: &Role) -> Option<usize> {
        self.all_of(role).first().copied()
    }

    /// The positions of a role's columns.
    pub fn all_of(&self, role: &Role) -> &[usize] {
        let found = self.found.iter().find(|(other, _)| other.name == role.name);
        found.map_or(&[], |(_, positions)| positions)
    }

    /// The columns with no role, but for rows' numbers and those that the user has said to ignore.
    pub fn others(&self) -> &[usize] {
        &self.free
    }
}

fn is_key(written: &str, key: &str) -> bool {
    spelling(written).replace("behavior", "behaviour") == spelling(key)
}

fn names_under<'a>(mapping: &'a Mapping, key: &'a str) -> impl Iterator<Item = &'a str> {
    let pairs = mapping.pairs.iter().filter(move |(written, _)| is_key(written, key));
    pairs.filter_map(|(_, name)| name.as_deref())
}

/// The columns that have exactly this name, or else those that are spelt like it.
fn named(header: &[String], name: &str) -> Vec<usize> {
    let positions = 0..header.len();
    let exact = Vec::from_iter(positions.clone().filter(|&column| header[column] == name));
    if !exact.is_empty() {
        return exact;
    }
    positions.filter(|&column| spelling(&header[column]) == spelling(name)).collect()
}
