//! One parameter of an entry, and the values that it takes.

use anyhow::Result;
use itertools::{Itertools, iproduct};
use serde_json::{Value as Json, json};
use tdlab_plugin_api::abi::{self, Parameter};

use super::arithmetic::tidy;
use super::cursor::Cursor;
use super::range::{Sampling, Span};
use super::sweep;
use super::value::allowed;
use super::yaml::{Node, usual_key};
use crate::limits;
use crate::plugins::Setting;
use crate::text::{self, exact};

pub(super) const RATIO_KEYS: [&str; 2] = ["ratio", "of"];

#[derive(Clone)]
pub struct Axis {
    pub parameter: &'static Parameter,
    pub values: Vec<Setting>,
    pub form: Form,
    /// Whether the scenario sets it.
    pub given: bool,
    /// Whether it is written as a list or a range, or is a ratio of one that is.
    pub swept: bool,
}

/// What an axis's values stand for.
#[derive(Clone, Copy)]
pub enum Form {
    /// Each is tried with every value of the other parameters.
    Grid,
    /// The same, but they are multiples of the parameter at this position.
    RatioOf(usize),
    /// There is one for each sample of a random search.
    Drawn(Span),
}

impl Axis {
    pub(super) fn with_default(parameter: &'static Parameter) -> Self {
        let values = vec![Setting::default_of(parameter)];
        Self { parameter, values, form: Form::Grid, given: false, swept: false }
    }

    pub fn name(&self) -> &'static str {
        self.parameter.name.get()
    }

    pub fn is_ratio(&self) -> bool {
        matches!(self.form, Form::RatioOf(_))
    }

    pub(super) fn is_drawn(&self) -> bool {
        matches!(self.form, Form::Drawn(_))
    }

    /// `siblings` are all the parameters of its entry.
    pub(super) fn read(
        &mut self,
        value: &Cursor<'_>,
        siblings: &[Parameter],
        sampling: Option<Sampling>,
    ) -> Result<()> {
        self.given = true;
        self.swept = sweep::is_sweep(value, self.parameter);
        let is_mapping = is_numeric(self.parameter) && matches!(value.node, Node::Map(_));
        if is_mapping && value.pairs()?.iter().any(|(key, _)| RATIO_KEYS.contains(key)) {
            return self.read_ratio(value, siblings);
        }
        if let Some(sampling) = sampling.filter(|_| is_mapping)
            && let Some(span) = Span::without_steps(value, self.parameter)?
        {
            self.values = span.draw(self.name(), sampling);
            self.form = Form::Drawn(span);
            return Ok(());
        }
        self.values = sweep::values(value, self.parameter)?;
        Ok(())
    }

    fn read_ratio(&mut self, value: &Cursor<'_>, siblings: &[Parameter]) -> Result<()> {
        let [Some(ratio), Some(of)] = value.fields(RATIO_KEYS)? else {
            return Err(value.place.refusal("write a ratio as in `{ratio: [1, 4], of: alpha}`"));
        };
        let name = usual_key(&of.text()?);
        let can_be_base = |other: &Parameter| is_numeric(other) && other.name.get() != self.name();
        let is_base = |other: &Parameter| can_be_base(other) && other.name.get() == name;
        let Some(base) = siblings.iter().position(is_base) else {
            let known = siblings.iter().filter(|other| can_be_base(other));
            let hint = text::suggestion(&name, known.map(|other| other.name.get()));
            let fault = format!("`{name}` is not another number here; {hint}");
            return Err(of.place.refusal(fault));
        };
        let any_number = Parameter::new("ratio", "", abi::REAL);
        self.values = sweep::values(&ratio, &any_number)?;
        self.swept = sweep::is_sweep(&ratio, &any_number);
        self.form = Form::RatioOf(base);
        Ok(())
    }

    /// Refuses a ratio that gives a value which the parameter does not allow.
    pub(super) fn check_ratio_of(&self, base: &Self) -> Result<()> {
        let name = base.name();
        if base.is_ratio() || base.values == [Setting::Unset] {
            anyhow::bail!("it is a ratio of `{name}`, so give that values of its own");
        }
        limits::CONFIGURATIONS.check(self.values.len() as f64 * base.values.len() as f64)?;
        for (ratio, value) in iproduct!(&self.values, &base.values) {
            let product = multiply(ratio, value);
            if !self.parameter.allows(product) {
                let allowed = allowed(self.parameter);
                let product = exact(product);
                anyhow::bail!("expected {allowed}, but {ratio} times {name}={value} is {product}");
            }
        }
        Ok(())
    }

    /// The values that one sample of a random search takes, or that a plain grid does.
    pub(super) fn values_in(&self, sample: usize) -> &[Setting] {
        if self.is_drawn() { &self.values[sample..=sample] } else { &self.values }
    }

    /// As a scenario would write it. `None` if it is not set.
    pub(super) fn to_json(&self, siblings: &[Parameter]) -> Option<Json> {
        let list = || self.values.iter().map(Setting::to_json).collect_vec();
        Some(match (self.form, &self.values[..]) {
            (_, [Setting::Unset]) => return None,
            (Form::Drawn(span), _) => span.to_json(),
            (Form::RatioOf(base), [ratio]) => {
                json!({"ratio": ratio.to_json(), "of": siblings[base].name.get()})
            }
            (Form::RatioOf(base), _) => json!({"ratio": list(), "of": siblings[base].name.get()}),
            (Form::Grid, [value]) if !self.swept => value.to_json(),
            (Form::Grid, _) => list().into(),
        })
    }
}

pub(super) fn multiply(ratio: &Setting, base: &Setting) -> f64 {
    tidy(ratio.number().unwrap_or(f64::NAN) * base.number().unwrap_or(f64::NAN))
}

fn is_numeric(parameter: &Parameter) -> bool {
    matches!(parameter.kind, abi::REAL | abi::INTEGER)
}
