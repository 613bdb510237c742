//! Model formulas in R's notation, and the designs that they make of a table.
//!
//! ```
//! use mle_io::formula::Formula;
//! use mle_io::table::{Kind, ReadOptions, TableFile};
//!
//! let text = "y,dose,site\n1.5,1,a\n2.5,2,b\n4.0,3,b\n";
//! let file = TableFile::from_reader(text.as_bytes(), &ReadOptions::default())?;
//! let design = Formula::parse("y ~ dose * site")?.design(&file, Kind::Numbers, &[])?;
//!
//! assert_eq!(design.predictors.names, ["dose", "site[b]", "dose:site[b]"]);
//! assert_eq!(design.predictors.x.columns().last().as_deref(), Some(&[0.0, 2.0, 3.0][..]));
//! # Ok::<(), mle_core::Error>(())
//! ```

mod coding;
mod design;
mod frame;
mod terms;

use std::collections::BTreeSet;

use indexmap::IndexMap;
use mle_core::{Error, ErrorKind, Result};

use crate::expression::syntax::{Node, Syntax};
use crate::names::NameIndex;
use crate::table::{Kind, Select, TableFile};
pub use design::{Design, Predictors, Recipe, Response, Term};
use terms::{Source, Terms, Variable};

/// The most terms that a formula may multiply out to.
const MAX_TERMS: usize = 200_000;

/// A formula such as `y ~ a * b + log(c) - 1`.
#[derive(Clone, Debug)]
pub struct Formula {
    text: String,
    response: Variable,
    right: Node,
}

impl Formula {
    /// Parses the text.
    ///
    /// # Errors
    /// `InvalidArgument` for bad syntax, with its position, and past the limits of an expression.
    pub fn parse(text: &str) -> Result<Self> {
        if !text.contains('~') || text.trim_start().starts_with('~') {
            return Err(Error::invalid_argument(
                "a formula needs a response, a `~`, and then the terms",
            )
            .with_remedy("write it in quotes, as in 'y ~ a + b'"));
        }
        let mut syntax = Syntax::new("formula", text)?;
        let (left, label) = syntax.expression()?;
        syntax.expect('~')?;
        let (right, _) = syntax.expression()?;
        syntax.finish()?;
        Ok(Self { text: text.to_owned(), response: Variable::new(&left, label)?, right })
    }

    /// The left side, such as `y` or `log(y)`.
    pub fn response(&self) -> &str {
        &self.response.label
    }

    /// For a classifier: the class column as labels, and the feature columns, which keep their
    /// missing cells. `.` leaves out the `extras`. `TRUE` and `FALSE` are labels here.
    ///
    /// # Errors
    /// `InvalidArgument` for an unknown column, and for any term but a column or `factor(column)`.
    pub fn features(&self, file: &TableFile, extras: &[Select]) -> Result<(Select, Vec<Select>)> {
        let not_a_column = |term: &str| {
            Error::invalid_argument(format!(
                "`{term}` is not a column, and a classifier takes only columns"
            ))
            .with_remedy("join names with `+`, and write `factor(…)` round numbers that are labels")
        };
        let (terms, _) = self.terms(file, extras)?;
        let Source::Column(class, _) = &self.response.source else {
            return Err(not_a_column(self.response()));
        };
        if let Some(offset) = terms.offsets.first() {
            return Err(not_a_column(&offset.label));
        }
        let mut features = IndexMap::new();
        for product in &terms.products {
            let ([_], Source::Column(name, kind)) =
                (&product[..], &terms.variables[product[0]].source)
            else {
                return Err(not_a_column(&terms.label(product)));
            };
            let mut feature = Select::new(name, *kind).keep_missing();
            feature.logicals_are_labels = true;
            // In `y ~ . + factor(a)`, the column counts once, as labels.
            let column = file.find(name)?;
            if *kind == Kind::Labels || !features.contains_key(column) {
                features.insert(column, feature);
            }
        }
        Ok((Select::labels(class), features.into_values().collect()))
    }

    /// The terms, and the columns that `.` stood for or that must be matched in another letter case.
    fn terms(&self, file: &TableFile, extras: &[Select]) -> Result<(Terms, NameIndex)> {
        let response = self.response.columns().iter().map(String::as_str);
        let taken = response.chain(extras.iter().map(Select::name)).map(|name| file.find(name));
        let taken = taken.collect::<Result<Vec<_>>>()?;
        let has_dot = has_dot(&self.right);
        let mut dot = NameIndex::new(file.names().filter(|name| has_dot && !taken.contains(name)));
        let mut terms = Terms::expand(&self.right, &dot)?;

        let mut respelt = BTreeSet::new();
        for (index, variable) in terms.variables.iter().enumerate() {
            for name in variable.columns() {
                let column = match file.find(name) {
                    Ok(column) => column,
                    Err(error) if error.kind() == ErrorKind::InvalidArgument => return Err(error),
                    // A duplicate name does no harm in a column that is only removed.
                    Err(_) => continue,
                };
                let is_response =
                    variable.is_column() && self.response.is_column() && column == taken[0];
                if is_response && terms.products.contains(&vec![index]) {
                    let cause = format!("`{name}` is on both sides of the formula");
                    return Err(
                        Error::invalid_argument(cause).with_remedy("remove it from the right side")
                    );
                }
                respelt.extend((column != name).then_some(column));
            }
        }
        // `Dose` and `dose` are one variable, which only the file can tell.
        if !has_dot && !respelt.is_empty() {
            dot = NameIndex::new(respelt);
            terms = Terms::expand(&self.right, &dot)?;
        }
        Ok((terms, dot))
    }
}

fn has_dot(node: &Node) -> bool {
    match node {
        Node::Dot => true,
        Node::Negate(inner) => has_dot(inner),
        Node::Power(operands) => has_dot(&operands[0]),
        Node::Chain(first, others) => {
            has_dot(first) || others.iter().any(|(_, node)| has_dot(node))
        }
        Node::Number(_) | Node::Name { .. } | Node::Call { .. } => false,
    }
}
