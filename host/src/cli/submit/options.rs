//! The user's options for sbatch, less those that would break a submission.

use anyhow::Result;

use crate::error::refuse;

/// sbatch's short options that take no value, so that another may follow in the same word.
const SHORT_FLAGS: &str = "hHOQsvVW";
/// The one short option whose value, if any, must be in the same word.
const NO_KILL: &str = "k";

pub(super) struct Options {
    pub passed_on: Vec<String>,
    /// Whether to wait for the report. Waiting for the shards would keep it from being sent.
    pub waits: bool,
}

impl Options {
    /// `--quiet` is dropped, because with it sbatch gives no job number.
    pub fn read(words: &[String]) -> Result<Self> {
        let waits = std::env::var_os("SBATCH_WAIT").is_some();
        let mut options = Self { passed_on: Vec::new(), waits };
        let mut words = words.iter();
        while let Some(word) = words.next() {
            if word.starts_with("--") {
                options.read_long(word)?;
            } else if let Some(letters) = word.strip_prefix('-') {
                let needs_value = options.read_short(letters)?;
                if needs_value {
                    options.passed_on.extend(words.next().cloned());
                }
            } else {
                options.passed_on.push(word.clone());
            }
        }
        Ok(options)
    }

    fn read_long(&mut self, word: &str) -> Result<()> {
        let name = word.split_once('=').map_or(word, |(name, _)| name);
        // sbatch takes any beginning of a name that no other option shares.
        let spells =
            |full: &str, shortest: &str| full.starts_with(name) && name.starts_with(shortest);
        if spells("--array", "--ar") {
            return refuse_array();
        }
        if spells("--wrap", "--wr") {
            refuse!("sbatch's --wrap would replace the command that tdlab sends");
        }
        if word == "--wait" {
            self.waits = true;
        } else if !spells("--quiet", "--qu") {
            self.passed_on.push(word.to_owned());
        }
        Ok(())
    }

    /// Returns whether the next word is the value of the last of these.
    fn read_short(&mut self, letters: &str) -> Result<bool> {
        let with_value = letters.trim_start_matches(|letter| SHORT_FLAGS.contains(letter));
        let flags = &letters[..letters.len() - with_value.len()];
        if with_value.starts_with('a') {
            refuse_array()?;
        }
        self.waits |= flags.contains('W');
        let kept = flags.replace(['Q', 'W'], "") + with_value;
        if !kept.is_empty() {
            self.passed_on.push(format!("-{kept}"));
        }
        Ok(with_value.len() == 1 && with_value != NO_KILL)
    }
}

fn refuse_array() -> Result<()> {
    refuse!(
        "sbatch's --array would replace the list of unfinished shards; to limit how many run at \
         a time, pass --at-once N before the --"
    )
}
