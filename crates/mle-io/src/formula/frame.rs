//! The variables of a formula, read from a file and multiplied out into a design.

use std::borrow::Cow;
use std::collections::BTreeMap;

use indexmap::IndexSet;
use mle_core::text::{self, Number};
use mle_core::{Error, Result};

use super::Predictors;
use super::coding::Coding;
use super::terms::{Product, Source, Terms, Variable};
use crate::names::excerpt;
use crate::table::{Column, Factor, Select, Table};
use crate::unknown_name;

/// The levels of each factor, by its label.
pub(super) type KnownLevels = BTreeMap<String, Vec<String>>;

/// The columns that a formula reads, each once.
pub(super) struct Frame<'a> {
    terms: &'a Terms,
    selects: IndexSet<Select>,
    table: Table,
}

/// A variable's value in each row.
pub(super) enum Values<'a> {
    Numbers(Cow<'a, [f64]>),
    Factor(Cow<'a, Factor>),
}

impl<'a> Frame<'a> {
    /// Has `read` parse the columns of the terms, and then the `others`. In that order, a design of
    /// plain columns is the table's own memory.
    pub(super) fn read(
        terms: &'a Terms,
        others: impl IntoIterator<Item = Select>,
        read: impl FnOnce(Vec<Select>) -> Result<Table>,
    ) -> Result<Self> {
        let variables = terms.used().into_iter().map(|index| &terms.variables[index]);
        let own = variables.chain(&terms.offsets).flat_map(Variable::selects);
        let selects: IndexSet<Select> = own.chain(others).collect();
        Ok(Self { terms, table: read(selects.iter().cloned().collect())?, selects })
    }

    pub(super) fn column(&self, select: &Select) -> Column<'_> {
        self.table.column(self.selects.get_index_of(select).expect("it was read"))
    }

    /// Arithmetic is NaN where a column is missing, and must otherwise be finite.
    pub(super) fn values(&self, variable: &Variable) -> Result<Values<'_>> {
        let columns: Vec<Column> = variable.selects().map(|select| self.column(&select)).collect();
        let Source::Arithmetic(expression) = &variable.source else {
            return Ok(match columns[0] {
                Column::Numbers(numbers) => Values::Numbers(numbers.into()),
                Column::Factor(factor) => Values::Factor(Cow::Borrowed(factor)),
            });
        };
        let columns: Vec<&[f64]> = columns.into_iter().filter_map(Column::numbers).collect();
        let mut values = crate::zeros(self.table.rows().count())?;
        expression.evaluate_rows(&columns, &mut values);
        for (row, value) in values.iter_mut().enumerate() {
            if columns.iter().any(|column| column[row].is_nan()) {
                *value = f64::NAN;
            } else if !value.is_finite() {
                let error = not_finite(variable, columns.iter().map(|column| column[row]));
                return Err(self.table.rows().at(row, None, error));
            }
        }
        Ok(Values::Numbers(values.into()))
    }

    /// The design, and the levels of its factors. A factor that is `known` keeps those levels.
    pub(super) fn predictors(self, known: &KnownLevels) -> Result<(Predictors, KnownLevels)> {
        let (terms, rows) = (self.terms, self.table.rows());
        let mut values: Vec<Option<Values>> = terms.variables.iter().map(|_| None).collect();
        let mut found = KnownLevels::new();
        for index in terms.used() {
            let variable = &terms.variables[index];
            let Values::Factor(factor) = values[index].insert(self.values(variable)?) else {
                continue;
            };
            if let Some(known) = known.get(&variable.label) {
                let locate = |error| rows.locate(error, Some(&variable.columns()[0]));
                *factor = Cow::Owned(in_known_levels(factor, known).map_err(locate)?);
            }
            found.insert(variable.label.clone(), factor.levels.clone());
        }
        let coding = Coding::new(terms, &found)?;
        let is_in_place = |(position, product): (usize, &Product)| {
            let variable = &terms.variables[product[0]];
            product.len() == 1
                && variable.is_column()
                && !found.contains_key(&variable.label)
                && variable.selects().all(|select| self.selects[position] == select)
        };
        let is_copied = !terms.products.iter().enumerate().all(is_in_place);
        let computed = is_copied.then(|| coding.predictors(&values, rows)).transpose()?;

        let mut offset = (!terms.offsets.is_empty()).then(|| vec![0.0; rows.count()]);
        for term in &terms.offsets {
            if let (Some(sum), Values::Numbers(term)) = (&mut offset, self.values(term)?) {
                sum.iter_mut().zip(&*term).for_each(|(sum, x)| *sum += x);
            }
        }
        let (names, intercept) = (coding.names, terms.intercept);
        let (x, rows) = self.table.into_matrix(if is_copied { 0 } else { names.len() });
        let x = computed.unwrap_or_else(|| x.into());
        Ok((Predictors { x, intercept, names, terms: coding.spans, offset, rows }, found))
    }
}

fn not_finite(variable: &Variable, inputs: impl Iterator<Item = f64>) -> Error {
    let inputs = variable.columns().iter().zip(inputs).take(10);
    let inputs =
        text::sentence(inputs.map(|(name, x)| format!("`{name}` is {}", Number(x))).collect());
    let place = if inputs.is_empty() { inputs } else { format!(" where {inputs}") };
    Error::invalid_data(format!("`{}` is not a finite number{place}", variable.label))
        .with_remedy("change the term, or leave such rows out")
}

fn in_known_levels(factor: &Factor, known: &[String]) -> Result<Factor> {
    let factor = factor.with_levels(known);
    let is_unseen = |code: &u32| (known.len()..factor.levels.len()).contains(&(*code as usize));
    let Some(row) = factor.codes.iter().position(is_unseen) else { return Ok(factor) };
    let label = factor.label(row).unwrap_or_default();
    Err(Error::invalid_data(format!("the model never saw the level `{}`", excerpt(label)))
        .with_remedy(unknown_name("level", label, known).remedy().unwrap_or_default())
        .at_row(row))
}
