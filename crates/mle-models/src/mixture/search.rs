//! A race among starts: a few steps of EM for all of them, and more for those in the lead.
//!
//! Reference: Biernacki, Celeux and Govaert (2003), Computational Statistics & Data Analysis 41(3).

use mle_core::{Distribution, Error, Result, Sample, chunks};
use mle_optim::Options;
use nalgebra::DMatrix;

use super::em::{Em, Run, impossible, ranked};
use super::layout::Layout;
use super::starts::Starts;

/// The steps of every start.
const HEAT: usize = 10;
/// The further steps of a start in the lead.
const FINAL: usize = 60;
/// A step that gains less than this for each row ends a run. Newton's method does the rest.
const SETTLED: f64 = 1e-6;

pub(super) struct Search<'a> {
    em: &'a dyn Em,
    layout: &'a Layout,
    digest: &'a Sample<'a>,
    options: &'a Options,
    starts: Starts,
    enough: f64,
    /// The runs that have had only their first steps, from the highest down.
    waiting: Vec<Run>,
    pub(super) tried: usize,
    /// Why the first start that failed did.
    failure: Option<Error>,
}

impl<'a> Search<'a> {
    /// Gives every start its first steps. `em` works on `digest`.
    pub(super) fn new(
        em: &'a dyn Em,
        layout: &'a Layout,
        digest: &'a Sample<'a>,
        options: &'a Options,
    ) -> Result<Self> {
        let (k, enough) = (layout.components(), SETTLED * digest.count()?);
        let starts = Starts::new(digest, k);
        let mut search = Self {
            em,
            layout,
            digest,
            options,
            starts,
            enough,
            waiting: Vec::new(),
            tried: 0,
            failure: None,
        };
        let count = if k == 1 { 1 } else { (10 * k - 2).min(42) };
        let runs = chunks::map(0..count, |number| search.heat(&search.starts.nth(number)));
        search.tried = count;
        search.waiting = search.survivors(runs);
        Ok(search)
    }

    fn heat(&self, responsibilities: &DMatrix<f64>) -> Result<Run> {
        self.advance(Run::new(self.em.maximize(responsibilities)?), HEAT)
    }

    fn advance(&self, run: Run, steps: usize) -> Result<Run> {
        run.advanced(self.em, steps, Some(self.enough), self.options)
    }

    fn survivors(&mut self, runs: Vec<Result<Run>>) -> Vec<Run> {
        let keep =
            |run: Result<Run>| run.map_err(|error| _ = self.failure.get_or_insert(error)).ok();
        ranked(runs.into_iter().filter_map(keep).collect())
    }

    /// Takes the leaders out of `runs`, until `wanted` of them have come through their further steps.
    fn finish(&mut self, runs: &mut Vec<Run>, wanted: usize) -> Vec<Run> {
        let mut finished = Vec::new();
        while finished.len() < wanted && !runs.is_empty() {
            let leaders = runs.drain(..(wanted - finished.len()).min(runs.len()));
            let outcomes = chunks::map(leaders, |run| self.advance(run, FINAL));
            finished.extend(self.survivors(outcomes));
        }
        ranked(finished)
    }

    /// Up to `wanted` different runs that have not been given out before, from the highest down. There
    /// are none once the starts are used up.
    pub(super) fn next_leaders(&mut self, wanted: usize) -> Vec<Run> {
        let mut waiting = std::mem::take(&mut self.waiting);
        let mut leaders = self.finish(&mut waiting, wanted);
        self.waiting = waiting;
        for _ in 2..self.layout.components() {
            let Some(best) = leaders.first().cloned() else { break };
            let rearranged = self.rearrange(&best);
            leaders = ranked([leaders, rearranged].concat());
            if leaders[0].height < best.height + 1e3 * self.enough {
                break;
            }
        }
        leaders.dedup_by(|next, kept| kept.height - next.height < 10.0 * self.enough);
        leaders.truncate(wanted);
        leaders
    }

    fn rearrange(&mut self, best: &Run) -> Vec<Run> {
        let mixture = Distribution::new(&self.layout.family, best.values.clone());
        let fitted = mixture.and_then(|mixture| mixture.responsibilities(self.digest));
        let moves = fitted.map(|fitted| self.starts.rearrangements(&fitted)).unwrap_or_default();
        self.tried += moves.len();
        let runs = chunks::map(moves, |responsibilities| self.heat(&responsibilities));
        let mut runs = self.survivors(runs);
        self.finish(&mut runs, 2)
    }

    /// Why no start came through.
    pub(super) fn failure(&self) -> Error {
        self.failure.clone().unwrap_or_else(impossible)
    }
}
