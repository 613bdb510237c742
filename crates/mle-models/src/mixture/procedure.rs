//! From a sample to a mixture's verified maximum: the search on a digest, and the climb on all rows.

use mle_core::{
    Error, ErrorKind, Evaluation, Likelihood, Objective, Order, Result, Sample, chunks,
};
use mle_optim::{
    Convergence, Evidence, Maximum, Options, Procedure, Settings, Step, Summary, Surface,
};
use nalgebra::DMatrix;

use super::Covariance;
use super::digest::Digest;
use super::em::{Em, Run, ranked};
use super::gaussian::{self, Gaussian};
use super::general::General;
use super::layout::{Layout, MOST_PARAMETERS};
use super::search::Search;
use super::verdict::{check_distinct, explained, slight_components};

/// The runs that Newton's method finishes together.
const LEADERS: usize = 6;
/// The steps of EM that lead a given start into its own basin.
const FIRST_STEPS: usize = 20;
/// With more parameters than this, a Hessian costs as much as many steps of EM.
const MANY_PARAMETERS: usize = 150;
/// From this many rows on, one column is condensed for Newton's method.
const MANY_ROWS: usize = 30_000;

#[derive(Clone, Copy, Default)]
pub(super) struct Plan {
    pub(super) covariance: Covariance,
    pub(super) steps: Option<usize>,
}

impl Procedure for Plan {
    fn maximize(&self, settings: Settings, sample: &Sample) -> Result<(Summary, Vec<Step>)> {
        let layout = Layout::new(settings, self.covariance)?;
        self.check(&layout, sample)?;
        let task = Task {
            layout: &layout,
            sample,
            full: em_on(&layout, sample.view())?,
            options: settings.options,
        };
        let given =
            settings.starts.iter().map(|start| layout.admit(start)).collect::<Result<Vec<_>>>()?;
        let found = match self.steps {
            Some(steps) => task.by_steps(given, steps),
            None if layout.free_parameters() == 0 => {
                task.climb(&[layout.constrained(vec![1.0; layout.fixed.len()])])
            }
            None if given.is_empty() => task.by_search(),
            None => task.by_starts(given),
        };
        let mut top = found.map_err(|error| explained(error, layout.components()))?;
        let trace = std::mem::take(&mut top.trace);
        let mut summary = layout.summary(sample.count()?, top);
        check_distinct(&layout, &summary).map_err(|error| explained(error, layout.components()))?;
        summary.notes.extend(slight_components(&layout, &summary));
        Ok((summary, trace))
    }

    fn surface<'a>(
        &self,
        settings: Settings,
        summary: &Summary,
        sample: &'a Sample,
    ) -> Option<Result<Surface<'a>>> {
        let layout = Layout::new(settings, self.covariance)
            .ok()
            .filter(|layout| is_gaussian(layout, sample))?;
        let objective = Gaussian::unchecked(layout.clone(), sample.view());
        Some(layout.surface(summary, Box::new(objective)))
    }
}

impl Plan {
    fn check(&self, layout: &Layout, sample: &Sample) -> Result<()> {
        let refusal =
            |cause: String, remedy| Err(Error::invalid_argument(cause).with_remedy(remedy));
        match layout.free_parameters() {
            free if free > MOST_PARAMETERS && self.steps.is_none() => refusal(
                format!(
                    "a mixture has at most {MOST_PARAMETERS} free parameters, and this has {free}"
                ),
                "use fewer components or columns, or a tied or diagonal covariance",
            ),
            _ if self.covariance == Covariance::Tied && !sample.is_complete() => refusal(
                "a tied covariance takes no censored or truncated data".to_owned(),
                "let each component have its own spread",
            ),
            _ if self.steps.is_some() && sample.is_truncated() => refusal(
                "EM alone cannot fit truncated data".to_owned(),
                "leave the number of steps open",
            ),
            _ => Ok(()),
        }
    }
}

fn is_gaussian(layout: &Layout, sample: &Sample) -> bool {
    gaussian::is_normal(layout.mixture().inner()) && sample.is_complete()
}

/// Checks the sample, too.
fn em_on<'a>(layout: &'a Layout, sample: Sample<'a>) -> Result<Box<dyn Em + 'a>> {
    Ok(match is_gaussian(layout, &sample) {
        true => Box::new(Gaussian::new(layout.clone(), sample)?),
        false => Box::new(General::new(layout, sample)?),
    })
}

struct Task<'a> {
    layout: &'a Layout,
    sample: &'a Sample<'a>,
    full: Box<dyn Em + 'a>,
    options: &'a Options,
}

impl Task<'_> {
    /// How many rows stand for a large sample.
    fn few_rows(&self) -> usize {
        let least = if is_gaussian(self.layout, self.sample) { 2048 } else { 1024 };
        least.max(40 * self.layout.components() * (self.sample.columns().len() + 1))
    }

    fn is_costly(&self) -> bool {
        self.layout.free_parameters() > MANY_PARAMETERS
    }

    fn climb(&self, starts: &[Vec<f64>]) -> Result<Maximum> {
        self.layout.climb(&AllRows(self.full.objective()), starts, self.options)
    }

    fn by_steps(&self, mut starts: Vec<Vec<f64>>, steps: usize) -> Result<Maximum> {
        let mut tried = starts.len();
        if starts.is_empty() {
            let digest = Digest::of(self.sample, self.few_rows()).sample;
            let em = em_on(self.layout, digest.view())?;
            let mut search = Search::new(&*em, self.layout, &digest, self.options)?;
            let leader = search.next_leaders(LEADERS).into_iter().next();
            starts.push(leader.ok_or_else(|| search.failure())?.values);
            tried = search.tried;
        }
        let run = |start| {
            let values = Run::new(start).advanced(&*self.full, steps, None, self.options)?.values;
            let at = self.full.objective().evaluate(&self.layout.distinct(&values), Order::Value);
            Ok(Run { height: at.value, values })
        };
        let best = ranked(survivors(starts.into_iter().map(run).collect())?).swap_remove(0);
        let evidence = Evidence::Unverified;
        Ok(Maximum {
            values: self.layout.ordered(&best.values),
            value: best.height,
            covariance: DMatrix::default(),
            convergence: Convergence {
                evidence,
                iterations: steps,
                starts: tried,
                ..Default::default()
            },
            trace: Vec::new(),
        })
    }

    fn by_starts(&self, starts: Vec<Vec<f64>>) -> Result<Maximum> {
        let settle = |em: &dyn Em, count: f64, start: &Vec<f64>| {
            let run =
                Run::new(start.clone()).advanced(em, FIRST_STEPS, Some(1e-3 * count), self.options);
            run.map(|run| run.values)
        };
        let rows: Vec<usize> = chunks::spread(self.sample.len(), 4 * self.few_rows()).collect();
        // A subsample may lack the rows of a small component.
        let mut weights = starts.iter().flat_map(|start| self.layout.mixture().split(start));
        let is_safe = rows.len() < self.sample.len() && weights.all(|(weight, _)| weight > 0.02);
        let few = is_safe.then(|| self.sample.select(&rows));
        let count = self.sample.count()?;
        // Only all the rows can fail a start.
        let on_few = |start| {
            let few = few.as_ref()?;
            settle(&*em_on(self.layout, few.view()).ok()?, few.count().ok()?, start).ok()
        };
        let settled = starts
            .iter()
            .map(|start| on_few(start).map_or_else(|| settle(&*self.full, count, start), Ok));
        let settled = survivors(settled.collect())?;
        match few {
            Some(_) => self.layout.climb(self.full.objective(), &settled, self.options),
            None => self.climb(&settled),
        }
    }

    fn by_search(&self) -> Result<Maximum> {
        let Layout { family, fixed, covariance, .. } = self.layout;
        // A component too many leaves a long flat ridge, which takes hundreds of steps.
        let condenses = self.sample.len() >= MANY_ROWS
            && self.layout.mixture().inner().is_smooth()
            && *covariance != Covariance::Tied
            && self.layout.components() <= 10;
        let sorted = condenses.then(|| self.sample.in_order());
        let digest = Digest::of(sorted.as_ref().unwrap_or(self.sample), self.few_rows());
        let condensed = sorted
            .filter(|_| !digest.is_exact)
            .map(|sorted| {
                Likelihood::given(family.clone(), sorted, fixed).map(|all| all.expecting(100))
            })
            .transpose()?;
        let on_all = AllRows(condensed.as_ref().map_or(self.full.objective(), |all| all));
        let em = em_on(self.layout, digest.sample.view())?;
        let mut search = Search::new(&*em, self.layout, &digest.sample, self.options)?;
        let mut first_failure = None;
        // Leaders that were on their way to a collapse give way to the runs behind them.
        for _ in 0..3 {
            let leaders = search.next_leaders(LEADERS);
            if leaders.is_empty() {
                break;
            }
            let outcome = if digest.is_exact && !self.is_costly() {
                let starts: Vec<_> = leaders.into_iter().map(|run| run.values).collect();
                self.layout.climb(em.objective(), &starts, self.options)
            } else {
                self.confirm(&*em, &on_all, leaders)
            };
            match outcome {
                Ok(mut top) => {
                    top.convergence.starts = search.tried;
                    return Ok(top);
                }
                // Any maximum of a lower run would then not be the highest.
                Err(error) if error.is_on_level_ground() || self.options.is_cancelled() => {
                    return Err(error);
                }
                Err(error) => _ = first_failure.get_or_insert(error),
            }
        }
        // A climb that merely stalled, as on a saddle, says less than a start that collapsed.
        let collapse = Some(search.failure()).filter(|error| error.kind() == ErrorKind::NoMaximum);
        Err(match first_failure {
            Some(error) if error.kind() == ErrorKind::NotConverged => collapse.unwrap_or(error),
            other => other.unwrap_or_else(|| search.failure()),
        })
    }

    /// Ranks a digest's leaders by all the rows, and climbs from each in turn until one is verified.
    fn confirm(
        &self,
        on_digest: &dyn Em,
        on_all: &AllRows,
        mut leaders: Vec<Run>,
    ) -> Result<Maximum> {
        if !self.is_costly() {
            leaders = ranked(chunks::map(leaders, |run| {
                let start = std::slice::from_ref(&run.values);
                let top = self.layout.climb(on_digest.objective(), start, &Options::new());
                top.map_or(run, |top| Run { values: top.values, height: top.value })
            }));
            leaders.dedup_by(|next, kept| kept.height - next.height < 1e-3);
        }
        let advance = |run: Run, steps, enough| {
            Run::new(run.values).advanced(&*self.full, steps, Some(enough), self.options)
        };
        if leaders.len() > 1 {
            leaders =
                ranked(survivors(leaders.into_iter().map(|run| advance(run, 3, 0.1)).collect())?);
        }
        let mut outcomes = leaders.into_iter().take(3).map(|run| {
            // In one column the strata have all but found the maximum. In more, EM is the cheaper approach.
            let steps =
                if self.sample.columns().len() > 1 { self.layout.free_parameters() } else { 0 };
            self.layout.climb(on_all, &[advance(run, steps, 1e-3)?.values], self.options)
        });
        let first = outcomes.next().unwrap_or_else(|| Err(super::em::impossible()));
        first.or_else(|error| {
            if error.is_on_level_ground() {
                Err(error)
            } else {
                outcomes.flatten().next().ok_or(error)
            }
        })
    }
}

/// An objective that offers no subsample. The maximum of one could lead out of a start's basin.
struct AllRows<'a>(&'a dyn Objective);

impl Objective for AllRows<'_> {
    fn evaluate(&self, values: &[f64], order: Order) -> Evaluation {
        self.0.evaluate(values, order)
    }

    fn evaluate_roughly(&self, values: &[f64]) -> Option<Evaluation> {
        self.0.evaluate_roughly(values)
    }

    fn corners(&self, parameter: usize) -> &[f64] {
        self.0.corners(parameter)
    }
}

/// The outcomes that are not errors, or the first error if all are.
fn survivors<T>(outcomes: Vec<Result<T>>) -> Result<Vec<T>> {
    if outcomes.iter().any(Result::is_ok) {
        return Ok(outcomes.into_iter().flatten().collect());
    }
    outcomes.into_iter().collect()
}
