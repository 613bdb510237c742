//! Fitted distributions and log-densities written as text: making them, saving them, and scoring
//! the rows of a table with them.

use indexmap::IndexSet;
use mle_core::{
    AnyFamily, Categorical, Distribution, Domain, Error, Mixture, Parameter, Program, Recorded,
    Result, Sample, Truncated,
};
use mle_optim::{Fit, Summary};
use serde::{Deserialize, Serialize};

use crate::expression::Expression;
use crate::table::{Column, Factor, Kind, Rows, Select, TableFile};

/// The family whose log-density is `text`, and the names of its columns: those that are not
/// parameters, in the order in which they first appear.
///
/// ```
/// use mle_core::{Domain, Parameter};
/// use mle_optim::{Fitted, Fitter};
///
/// let rate = (Parameter::new("rate", Domain::POSITIVE), 1.0);
/// let (family, columns) = mle_io::density::parse("ln(rate) - rate * wait", vec![rate])?;
/// assert_eq!(columns, ["wait"]);
/// assert!((Fitter::new(family).fit(&[1.0, 3.0])?.estimate("rate")? - 0.5).abs() < 1e-12);
/// # Ok::<(), mle_core::Error>(())
/// ```
///
/// # Errors
/// As for [`Expression::parse`] and [`Recorded::new`].
pub fn parse(text: &str, parameters: Vec<(Parameter, f64)>) -> Result<(AnyFamily, Vec<String>)> {
    let expression = Expression::parse(text)?;
    let mut names: IndexSet<&str> = parameters.iter().map(|(known, _)| &*known.name).collect();
    let first_column = names.len();
    let places: Vec<usize> =
        expression.names().iter().map(|name| names.insert_full(name).0).collect();
    let columns: Vec<String> = names[first_column..].iter().map(|&name| name.to_owned()).collect();
    let program = Program::record(parameters.len(), columns.len(), |parameters, row| {
        let known = [&parameters[..first_column], row].concat();
        expression.evaluate(&places.iter().map(|&at| known[at]).collect::<Vec<_>>())
    });
    Ok((Recorded::new(program, parameters)?.into(), columns))
}

/// A fitted distribution or log-density, as a model file holds it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedDensity {
    /// What gives each row its log-density.
    pub form: Form,
    /// The columns that it reads. There are none after a fit to intervals.
    pub columns: Vec<String>,
    /// The fit's report.
    pub summary: Summary,
}

/// The two kinds of fitted density.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// A built-in family at its estimates, truncated as the sample was.
    Distribution(Distribution),
    /// An expression in the columns and the summary's parameters.
    LogDensity(String),
}

impl Form {
    /// The distribution of the rows that a fit could see.
    ///
    /// # Errors
    /// `InvalidArgument` if the fitted distribution has no mass within the sample's limits.
    pub fn of(fit: &Fit) -> Result<Self> {
        let (whole, sample) = (fit.distribution(), fit.sample());
        let window = sample.common_window().filter(|_| sample.is_truncated());
        let seen = window.map_or(Ok(whole.clone()), |(lower, upper)| whole.truncated(lower, upper));
        seen.map(Self::Distribution)
    }
}

/// What a saved density says of each row of a table.
pub struct Scores {
    /// The log-density. It is −∞ for a value outside the support or a label that was never seen, and
    /// NaN where a value is missing.
    pub ln_densities: Vec<f64>,
    /// For each component of a mixture, the probability that the row came from it, or NaN.
    pub responsibilities: Vec<Vec<f64>>,
    /// The rows that were read.
    pub rows: Rows,
}

impl SavedDensity {
    /// The distribution that it stands for.
    ///
    /// # Errors
    /// `InvalidArgument` if its parts do not agree.
    pub fn distribution(&self) -> Result<Distribution> {
        let (distribution, columns) = match &self.form {
            Form::Distribution(distribution) => (distribution.clone(), None),
            Form::LogDensity(text) => {
                let estimates = (self.summary.parameters.iter())
                    .map(|p| (Parameter::named(&*p.name, Domain::REAL), p.estimate));
                let (family, columns) = parse(text, estimates.collect())?;
                (Distribution::new(family, self.summary.estimates())?, Some(columns))
            }
        };
        if distribution.family().columns() != self.columns.len().max(1)
            || columns.is_some_and(|columns| columns != self.columns)
        {
            return Err(Error::invalid_argument("its columns are not those of its density"));
        }
        Ok(distribution)
    }

    /// Scores each row of a table, whose columns are matched by name.
    ///
    /// # Errors
    /// Those of [`TableFile::read`].
    pub fn scores(&self, file: &TableFile) -> Result<Scores> {
        let distribution = self.distribution()?;
        let (columns, rows) = self.read(file, distribution.family())?;
        let support = distribution.family().support();
        // A row that the family would refuse gets its answer here, and weighs nothing.
        let answer = |row: usize| {
            let mut cells = columns.iter().map(|column| column[row]);
            if cells.clone().any(f64::is_nan) {
                return Some((row, f64::NAN));
            }
            (!cells.all(|x| support.contains(x))).then_some((row, f64::NEG_INFINITY))
        };
        let refused: Vec<(usize, f64)> = (0..rows.count()).filter_map(answer).collect();
        let (mut sample, is_empty) =
            (Sample::from_columns(&columns), refused.len() == rows.count());
        if !refused.is_empty() {
            let mut weights = vec![1.0; rows.count()];
            refused.iter().for_each(|&(row, _)| weights[row] = 0.0);
            sample = sample.weighted(weights);
        }
        let locate = |error| rows.locate(error, None);
        let mut ln_densities = match is_empty {
            true => vec![f64::NAN; rows.count()],
            false => distribution.ln_densities(&sample).map_err(locate)?,
        };
        refused.iter().for_each(|&(row, answer)| ln_densities[row] = answer);

        let family = distribution.family();
        let whole = family.downcast::<Truncated>().map_or(family, Truncated::inner);
        let components = whole.downcast::<Mixture>().map_or(0, Mixture::components);
        let mut responsibilities = vec![vec![f64::NAN; rows.count()]; components];
        if components > 0 && !is_empty {
            let mixture = Distribution::new(whole, distribution.values())?;
            let found = mixture.responsibilities(&sample).map_err(locate)?;
            for (own, found) in responsibilities.iter_mut().zip(found.column_iter()) {
                own.copy_from_slice(found.as_slice());
                refused.iter().for_each(|&(row, _)| own[row] = f64::NAN);
            }
        }
        Ok(Scores { ln_densities, responsibilities, rows })
    }

    /// Its columns of a table, with every row kept. A label becomes its code, or −1 if it has none.
    fn read(&self, file: &TableFile, family: &AnyFamily) -> Result<(Vec<Vec<f64>>, Rows)> {
        let names: Vec<&str> = match &self.columns[..] {
            [] | [_] => vec![file.column_like(self.columns.first().map(String::as_str))?],
            several => several.iter().map(String::as_str).collect(),
        };
        let kind =
            if family.downcast::<Categorical>().is_some() { Kind::Labels } else { Kind::Numbers };
        let table = file.read_for_model(names.into_iter().map(|name| Select::new(name, kind)))?;
        let values = |(_, column): (&str, Column)| match column {
            Column::Numbers(numbers) => numbers.to_vec(),
            Column::Factor(factor) => codes(factor, family.labels()),
        };
        Ok((table.columns().map(values).collect(), table.rows().clone()))
    }
}

/// Each row's position among `labels`: NaN where it is missing, and −1 where it is not among them.
pub fn codes(factor: &Factor, labels: &[String]) -> Vec<f64> {
    let number = |code: u32| match code {
        Factor::MISSING => f64::NAN,
        _ if code as usize >= labels.len() => -1.0,
        _ => code.into(),
    };
    factor.with_levels(labels).codes.into_iter().map(number).collect()
}
