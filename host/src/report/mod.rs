use crate::{analysis::Verdict, results::Results};
pub fn write(_: &Results, _: &Verdict) -> anyhow::Result<()> {
    Ok(())
}
