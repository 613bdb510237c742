//! How to climb, and how to watch the climb.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// The way up. Whichever is chosen, Newton steps verify the point that it reaches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// Newton's method, damped where the likelihood is far from quadratic or not concave.
    #[default]
    Newton,
    /// Steepest ascent with a line search.
    GradientAscent,
    /// Limited-memory BFGS with a line search.
    Lbfgs,
    /// The simplex method, which climbs without derivatives.
    NelderMead,
}

/// One point on the way up.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// The steps taken since this climb's start, which is step 0.
    pub iteration: usize,
    /// The value of every parameter.
    pub values: Vec<f64>,
    /// The function being climbed: the log-likelihood, with any penalty.
    pub log_likelihood: f64,
}

type Reporter = Arc<dyn Fn(&mut [f64]) + Send + Sync>;
type Observer = Arc<dyn Fn(&Step) + Send + Sync>;

/// The settings of a climb. The defaults need no tuning.
///
/// ```
/// use mle_optim::{Method, Options};
///
/// let options = Options::new().method(Method::Lbfgs).trace().observer(|step| println!("{step:?}"));
/// ```
#[derive(Clone, Default)]
pub struct Options {
    pub(crate) method: Method,
    pub(crate) max_iterations: Option<usize>,
    pub(crate) trace: bool,
    pub(crate) observer: Option<Observer>,
    pub(crate) cancel: Option<Arc<AtomicBool>>,
    pub(crate) reporter: Option<Reporter>,
}

impl Options {
    /// Newton's method, unobserved.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses the method.
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// Limits the method's steps from each start. The default is 500 for Newton's method, and
    /// 50,000 for the others.
    pub fn max_iterations(self, limit: usize) -> Self {
        Self { max_iterations: Some(limit), ..self }
    }

    /// Keeps every step of the climb that reaches the maximum.
    pub fn trace(self) -> Self {
        Self { trace: true, ..self }
    }

    /// Calls `observer` at every step of every climb on the full data.
    pub fn observer(self, observer: impl Fn(&Step) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Arc::new(observer)), ..self }
    }

    /// Stops with `NotConverged` at the first step after `flag` is set, from any thread.
    pub fn cancel_on(self, flag: Arc<AtomicBool>) -> Self {
        Self { cancel: Some(flag), ..self }
    }

    /// For a model that climbs in coordinates of its own: restates the values of each step before
    /// the observer and the trace see them.
    pub fn reporting(self, restate: impl Fn(&mut [f64]) + Send + Sync + 'static) -> Self {
        Self { reporter: Some(Arc::new(restate)), ..self }
    }

    /// The limit on steps, if the caller set one.
    pub fn iteration_limit(&self) -> Option<usize> {
        self.max_iterations
    }

    /// Whether the flag of [`cancel_on`](Self::cancel_on) is set.
    pub fn is_cancelled(&self) -> bool {
        self.cancel.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    /// Whether the caller wants the climb itself, so that no closed form may stand in for it.
    pub fn asks_for_a_climb(&self) -> bool {
        self.method != Method::Newton || self.trace || self.observer.is_some()
    }

    /// Newton's method with no audience, for climbs that only serve another.
    pub(crate) fn auxiliary(&self) -> Self {
        Self { cancel: self.cancel.clone(), ..Self::default() }
    }
}
