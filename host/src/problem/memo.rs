//! A place for later stages to keep what they have worked out about a problem.

use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;

/// At most one value of each type.
#[derive(Default)]
pub struct Memo(Mutex<Vec<Arc<dyn Any + Send + Sync>>>);

impl Memo {
    /// Other threads wait while `compute` runs.
    pub fn get_or_compute<T: Any + Send + Sync>(
        &self,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let mut values = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = values.iter().find_map(|value| value.clone().downcast().ok()) {
            return Ok(known);
        }
        let value = Arc::new(compute()?);
        values.push(value.clone());
        Ok(value)
    }
}
