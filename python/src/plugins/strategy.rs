//! `tdlab.strategy.Search`, for the host.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use tdlab_plugin_api::bridge::{Searcher, Settings};
use tdlab_plugin_api::rand::RngExt;
use tdlab_plugin_api::{GridAxis, Observation, Request, Result, Round, Search, diagnostic};

use super::Class;
use crate::errors::{call, call_or_refuse};

struct Started(Py<PyAny>);

pub(super) fn start(
    class: &Class,
    settings: Settings<'_>,
    search: Search,
) -> Result<Box<dyn Searcher>> {
    let Search { online, candidates, grid, can_hand_over, budget, mut generator, .. } = search;
    let axes =
        Vec::from_iter(grid.axes.into_iter().map(|GridAxis { name, values }| (name, values)));
    let seed: u64 = generator.random();
    let started = call_or_refuse(|py| {
        let values = class.parameters.values(py, &settings)?;
        class.create.call1(py, (values, candidates, axes, budget, online, can_hand_over, seed))
    })?;
    Ok(Box::new(Started(started)))
}

impl Started {
    fn answer<T: for<'a, 'py> FromPyObject<'a, 'py, Error = PyErr>>(&self, method: &str) -> T {
        call(|py| self.0.bind(py).call_method0(method)?.extract())
    }
}

fn request((candidate, place, tag): (u32, u32, u64)) -> Request {
    Request { candidate, place, tag }
}

impl Searcher for Started {
    fn ask(&mut self) -> Vec<Request> {
        self.answer::<Vec<_>>("ask").into_iter().map(request).collect()
    }

    fn round(&mut self) -> Round {
        let (segments, sources) = self.answer("round");
        Round { segments, sources }
    }

    fn tell(&mut self, observations: &[Observation]) {
        let fields = |&Observation { request, loss, weight }| {
            (request.candidate, request.place, request.tag, loss, weight)
        };
        let observations = Vec::from_iter(observations.iter().map(fields));
        call(|py| self.0.call_method1(py, "tell", (observations,)).map(drop));
    }

    fn recommend(&self) -> Request {
        request(self.answer("recommend"))
    }

    fn diagnose(&self) {
        for (name, values) in self.answer::<BTreeMap<String, Vec<f64>>>("diagnose") {
            diagnostic(&name, &values);
        }
    }
}
