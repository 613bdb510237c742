//! Separation: a direction of the coefficients along which no row's likelihood ever falls, and some
//! row's rises. With columns of full rank, a maximum exists exactly when there is none (Albert and
//! Anderson, 1984, Biometrika 71).

mod combination;
mod cone;

use mle_core::text::{Number, list};
use mle_core::{Error, Result};

use super::family::{Census, Family};
use super::rows::frame::Frame;
use super::rows::{CHUNK_ROWS, Rows};
use super::specification::Names;
use combination::Search;

/// The data of a fit, and the words for them.
pub(super) struct Separation<'a> {
    pub(super) family: Family,
    pub(super) rows: &'a Rows<'a>,
    pub(super) intercept: bool,
    pub(super) names: &'a Names,
    /// Empty for counts.
    pub(super) classes: &'a [String],
}

/// The least and the greatest value of a column, among the rows that pull toward a class.
type Span = (f64, f64);

impl Separation<'_> {
    fn class_count(&self) -> usize {
        self.classes.len().max(2)
    }

    /// Fails if the intercept alone separates, which no L2 penalty cures.
    pub(super) fn check_totals(&self, census: &Census) -> Result<()> {
        let absent: Vec<usize> =
            (0..census.pulls.len()).filter(|&class| census.pulls[class] == 0.0).collect();
        if absent.is_empty() || !self.intercept {
            return Ok(());
        }
        let cause = match self.classes {
            [] => "every count is 0".to_owned(),
            classes => format!(
                "the response is never {}",
                either(absent.iter().map(|&class| &classes[class]))
            ),
        };
        Err(Error::no_maximum(format!("{cause}, so the intercept has no finite estimate"))
            .with_remedy("check the response, or use Firth's correction"))
    }

    /// Fails if the data are separated, and names the columns.
    pub(super) fn check(&self) -> Result<()> {
        let alone =
            self.rows.each_column(|j| Some((j, self.threshold(|row| self.rows.cell(row, j))?)));
        let alone: Vec<_> = alone.into_iter().flatten().collect();
        let what = if self.classes.is_empty() { "the zero counts" } else { "the classes" };
        let cause = match &alone[..] {
            [] => {
                let frame = Frame::sampled(self.rows, self.intercept, self.intercept);
                let mut search =
                    Search::new(self.rows, &frame, self.family.response(), self.class_count());
                let Some(columns) = search.columns() else { return Ok(()) };
                let names = list(columns.iter().map(|&j| self.names.get(j)));
                // A factor's base level has no column, and shows as the sum of the others.
                let sum = |row: usize| columns.iter().map(|&j| self.rows.cell(row, j)).sum();
                let how = self.threshold(sum).map_or(String::new(), |split| {
                    format!(" ({})", self.describe(&split, "their sum"))
                });
                format!(
                    "a combination of {names} separates {what}{how}, so their coefficients grow without bound"
                )
            }
            [(j, split)] => format!(
                "`{}` separates {what} ({}), so its coefficient grows without bound",
                self.names.get(*j),
                self.describe(split, "it")
            ),
            [(j, split), ..] => format!(
                "{} each separate {what} (for one, {}), so their coefficients grow without bound",
                list(alone.iter().map(|&(j, _)| self.names.get(j))),
                self.describe(split, &format!("`{}`", self.names.get(*j)))
            ),
        };
        Err(Error::no_maximum(cause).with_remedy(
            "use Firth's correction or an L2 penalty, merge rare levels, or leave a column out",
        ))
    }

    /// A value that has each class wholly on one side of it, ties allowed, and a class on each.
    fn threshold(&self, column: impl Fn(usize) -> f64) -> Option<(f64, Vec<Span>)> {
        let (rows, response) = (self.rows, self.family.response());
        let splits = |spans: &[Span], at: f64| {
            let above = spans.iter().filter(|span| span.0 >= at).count();
            let below = spans.iter().filter(|span| span.1 <= at).count();
            above > 0 && below > 0 && spans.iter().all(|span| span.0 >= at || span.1 <= at)
        };
        let find = |spans: &[Span]| {
            let ends = spans.iter().map(|span| span.1).chain(spans.iter().map(|span| span.0));
            let mut candidates = ends
                .filter(|end| end.is_finite())
                .map(|end| if self.intercept { end } else { 0.0 });
            candidates.find(|&at| splits(spans, at))
        };
        let mut spans = vec![(f64::INFINITY, f64::NEG_INFINITY); self.class_count()];
        // Rows far apart come first, so that even sorted data soon show an overlap.
        for stride in [CHUNK_ROWS + 1, 61, 1] {
            for row in (0..rows.len).step_by(stride).filter(|&row| rows.counts(row)) {
                let size = rows.size.map_or(1.0, |size| size[row]);
                for (class, _) in
                    response.pulls(rows.y?[row], size).into_iter().filter(|pull| pull.1 > 0.0)
                {
                    let x = column(row);
                    spans[class] = (spans[class].0.min(x), spans[class].1.max(x));
                }
            }
            if spans.iter().any(|span| span.0.is_finite()) {
                find(&spans)?;
            }
        }
        Some((find(&spans)?, spans))
    }

    /// Says what the response is on each side of a threshold.
    fn describe(&self, (at, spans): &(f64, Vec<Span>), subject: &str) -> String {
        let side = |word: &str, reaches: &dyn Fn(Span) -> bool| {
            let (seen, unseen): (Vec<_>, Vec<_>) =
                (0..spans.len()).partition(|&class| reaches(spans[class]));
            let names =
                |classes: &[usize]| either(classes.iter().map(|&class| &self.classes[class]));
            let outcome = match self.classes {
                [] => "0".to_owned(),
                _ if seen.len() <= unseen.len() => format!("always {}", names(&seen)),
                _ => format!("never {}", names(&unseen)),
            };
            (!seen.is_empty())
                .then(|| format!("{outcome} where {subject} is {word} {}", Number(*at)))
        };
        let sides = [side("above", &|span| span.1 > *at), side("below", &|span| span.0 < *at)];
        format!(
            "the response is {}",
            sides.into_iter().flatten().collect::<Vec<_>>().join(", and ")
        )
    }
}

fn either<'a>(classes: impl Iterator<Item = &'a String>) -> String {
    classes.map(|class| format!("`{class}`")).collect::<Vec<_>>().join(" or ")
}
