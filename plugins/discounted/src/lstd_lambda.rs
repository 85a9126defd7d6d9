//! LSTD(λ).

use tdlab_plugin_api::prelude::*;

pub const CITATION: Citation =
    Citation::new("Boyan, Least-squares temporal difference learning (1999)");

/// Memory grows with the square of the features, and each solution with their cube.
const MAX_FEATURES: u32 = 1024;

parameters! {
    pub struct Settings<S> {
        lambda: Lambda<S>,
        /// Added to the diagonal of A, so that there is a solution from the first step on.
        epsilon: Lanes<S> = default(0.001).above(0).adjustable(),
    }
}

pub struct LstdLambda<S: Shape> {
    /// The rows of A, each with its entry of b at the end.
    system: Vec<Vec<Lanes<S>>>,
    z: Trace<S>,
    w: Weights<S>,
    solved: bool,
}

impl<S: Shape> Learner<S> for LstdLambda<S> {
    const NAME: &str = "lstd-lambda";
    const SUMMARY: &str = "Least-squares TD: solves for the fixed point of all experience so far";
    const ABILITIES: Abilities = Abilities::DISCOUNTED.off_policy().least_squares();
    const SHAPES: Shapes = Shapes::Main;
    type Settings = Settings<S>;

    fn check(_: &Settings<S>, &Problem { features, .. }: &Problem) -> Result<()> {
        if features > MAX_FEATURES {
            return Err(format!("{features} features are over its limit of {MAX_FEATURES}"));
        }
        Ok(())
    }

    fn new(setup: &Setup<S>) -> Self {
        let w = Weights::zeros(setup);
        let system = vec![vec![Lanes::zero(); w.len() + 1]; w.len()];
        Self { system, z: Trace::new(setup), w, solved: true }
    }

    #[inline(always)]
    fn update(&mut self, Settings { lambda, .. }: &Settings<S>, step: &mut Step<S>) {
        let Step { x, next_x, reward, rho, gamma, discount, .. } = *step;
        self.z.accumulate(rho * gamma * lambda, rho, x);
        self.z.for_each_trace(
            #[inline(always)]
            |feature, z| {
                let (b, a) = self.system[feature].split_last_mut().expect("a row ends with b");
                x.add_to(a, z);
                next_x.add_to(a, -discount * z);
                *b += z * reward;
            },
        );
        if step.is_last {
            self.z.clear();
        }
        self.solved = false;
    }

    #[inline(always)]
    fn solve(&mut self, settings: &Settings<S>) {
        if !self.solved {
            self.solved = true;
            let mut system = self.system.clone();
            for (diagonal, row) in system.iter_mut().enumerate() {
                row[diagonal] += settings.epsilon;
            }
            solve_by_reflections(&mut system, &mut self.w);
        }
    }

    fn weights(&mut self) -> &mut impl Linear<S> {
        &mut self.w
    }

    fn fixed_point(settings: &Settings<S>) -> Option<Lanes<S>> {
        Some(settings.lambda.value)
    }
}

/// Householder's method is stable without pivoting, so all lanes can take the same steps.
#[inline(always)]
fn solve_by_reflections<S: Shape>(system: &mut [Vec<Lanes<S>>], solution: &mut [Lanes<S>]) {
    let size = system.len();
    let mut projections = vec![Lanes::<S>::zero(); size + 1];
    for k in 0..size {
        // The reflection's normal is column k from the diagonal down, with `length` added on top.
        let mut squares = Lanes::<S>::zero();
        for row in &system[k..] {
            squares += row[k] * row[k];
        }
        let length =
            Lanes::from_fn(|lane| squares.get(lane).sqrt().copysign(system[k][k].get(lane)));
        system[k][k] += length;
        let scale = 1.0 / (length * system[k][k]);
        projections.fill(Lanes::zero());
        for row in &system[k..] {
            for (projection, &entry) in projections[k + 1..].iter_mut().zip(&row[k + 1..]) {
                *projection += row[k] * entry;
            }
        }
        for row in &mut system[k..] {
            let normal = scale * row[k];
            for (entry, &projection) in row[k + 1..].iter_mut().zip(&projections[k + 1..]) {
                *entry -= normal * projection;
            }
        }
        system[k][k] = -length;
    }
    for (k, row) in system.iter().enumerate().rev() {
        let mut rest = row[size];
        for column in k + 1..size {
            rest -= row[column] * solution[column];
        }
        solution[k] = rest / row[k];
    }
}
