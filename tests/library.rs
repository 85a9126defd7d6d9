//! The host as a library: a caller brings its own plugins and sinks, and cannot misuse a plugin.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use tdlab::plugins::loader::{Bank, CheckedFeatures};
use tdlab::plugins::{Registry, Setting};
use tdlab::{Document, Event, Manifest, Resources, Sink, Stage, Study};
use tdlab_plugin_api::{Features, Problem, Transition, abi};

use crate::abi::C_LEARNER;
use crate::support::*;

#[derive(Default)]
struct Collector {
    stages: Vec<(Stage, u64)>,
    scores: Vec<(Stage, usize, f64)>,
}

impl Sink for Collector {
    fn open(&mut self, _manifest: &Manifest, stage: Stage, runs: u64) -> anyhow::Result<()> {
        self.stages.push((stage, runs));
        Ok(())
    }

    fn take(&mut self, batch: &Arc<Vec<Event>>) -> anyhow::Result<()> {
        let (stage, _) = self.stages[self.stages.len() - 1];
        for event in batch.iter() {
            if let Event::Finished(record) = event {
                self.scores.push((stage, record.id.configuration, record.scores.of(0).mean));
            }
        }
        Ok(())
    }
}

#[test]
fn a_study_runs_with_the_callers_plugins_and_sinks() {
    let lab = Lab::new();
    let library = lab.path(&lab.compile("c", C_LEARNER));
    let expected = lab.run_with(
        "{runs: 4, episodes: 5, environment: random-walk, learner: {use: my-plugin, alpha: [0.1, 0.2]}}",
        "--plugins plugins",
    );

    let plugins = Registry::load(&[library]).unwrap();
    let document = Document::read(&lab.path("s.yaml"), &[]).unwrap();
    let study = Study::new(&document, &plugins, Some(&lab.path("own"))).unwrap();
    let mut collector = Collector::default();
    let stop = AtomicBool::new(false);
    let mut resources = Resources { threads: 2, stop: &stop, sinks: vec![&mut collector] };
    study.run(&mut resources).unwrap().check().unwrap();

    assert_eq!(lab.read("own/summary.csv"), expected.read("summary.csv"));
    assert_eq!(collector.stages, [(Stage::Study, 8), (Stage::Fresh, 4)]);
    let first = collector.scores.iter().filter(|score| (score.0, score.1) == (Stage::Study, 0));
    let mean = first.map(|score| score.2).sum::<f64>() / 4.0;
    assert_close(&[mean], &expected.summary().numbers("mean")[..1], 1e-12);
}

#[test]
fn a_plugin_is_never_given_a_state_or_a_feature_that_is_out_of_range() {
    let lab = Lab::new();
    let library = lab.path(&lab.compile("c", C_LEARNER));
    let plugin = Registry::load(&[library]).unwrap().find(None, "my-plugin").unwrap();
    let settings = Vec::from_iter(plugin.parameters.iter().map(Setting::default_of));
    let problem = Problem { gamma: 0.5, flags: 0, states: 2, features: 2, layout: abi::ONE_HOT };
    let mut bank = Bank::new(plugin, &problem, 1, &settings).unwrap();
    let features =
        |rows: [(u32, f64); 2]| CheckedFeatures::new(Features::new(2, rows.map(|it| [it])));

    assert!(features([(0, 1.0), (2, 1.0)]).is_err());
    assert!(bank.reset(&Arc::new(features([(0, 1.0), (1, 0.5)]).unwrap())).is_err());
    bank.reset(&Arc::new(features([(0, 1.0), (1, 1.0)]).unwrap())).unwrap();
    let step = |state, next| [Transition { state, next, ..Transition::default() }];
    bank.learn(&step(1, 0), &[]).unwrap();
    assert!(bank.learn(&step(2, 0), &[]).is_err() && bank.learn(&step(0, 2), &[]).is_err());
    assert!(bank.predict(&[0, 2], &mut Vec::new()).is_err());
}
