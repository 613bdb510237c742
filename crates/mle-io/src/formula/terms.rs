//! The right side of a formula, multiplied out into terms by R's rules.

use indexmap::{IndexMap, IndexSet};
use mle_core::{Error, Result};

use super::MAX_TERMS;
use crate::expression::Expression;
use crate::expression::syntax::Node;
use crate::names::NameIndex;
use crate::table::{Kind, Select};

/// What a term multiplies: a column, or arithmetic on columns.
#[derive(Clone, Debug)]
pub(super) struct Variable {
    pub(super) label: String,
    pub(super) source: Source,
}

#[derive(Clone, Debug)]
pub(super) enum Source {
    Column(String, Kind),
    Arithmetic(Expression),
}

impl Variable {
    pub(super) fn new(node: &Node, text: &str) -> Result<Self> {
        let (label, source) = match node {
            Node::Name { name, .. } => (name.as_str(), Source::Column(name.clone(), Kind::Guess)),
            Node::Call { function, argument, .. }
                if ["factor", "as.factor", "C"].contains(&&**function) =>
            {
                let Node::Name { name, .. } = &**argument else {
                    return Err(Error::invalid_argument(format!(
                        "`{text}` must hold just the name of a column"
                    )));
                };
                (text, Source::Column(name.clone(), Kind::Labels))
            }
            _ => (text, Source::Arithmetic(Expression::compile(node)?)),
        };
        Ok(Self { label: label.to_owned(), source })
    }

    /// Reads a bare name as this kind, in place of a guess.
    pub(super) fn read_as(&mut self, kind: Kind) {
        if let Source::Column(_, guess @ Kind::Guess) = &mut self.source {
            *guess = kind;
        }
    }

    pub(super) fn is_column(&self) -> bool {
        matches!(self.source, Source::Column(..))
    }

    pub(super) fn selects(&self) -> impl Iterator<Item = Select> {
        let kind = if let Source::Column(_, kind) = self.source { kind } else { Kind::Numbers };
        self.columns().iter().map(move |name| Select::new(name, kind))
    }

    pub(super) fn columns(&self) -> &[String] {
        match &self.source {
            Source::Column(name, _) => std::slice::from_ref(name),
            Source::Arithmetic(expression) => expression.names(),
        }
    }
}

/// The positions of a term's variables, rising.
pub(super) type Product = Vec<usize>;

#[derive(Debug)]
pub(super) struct Terms {
    /// Every variable that is mentioned, even if only to remove it.
    pub(super) variables: Vec<Variable>,
    /// Main effects first, then pairs, and so on.
    pub(super) products: Vec<Product>,
    pub(super) offsets: Vec<Variable>,
    pub(super) intercept: bool,
}

/// Products in the order of their first appearance.
type Products = IndexSet<Product>;

struct Expander<'a> {
    /// By a key that is the same for every spelling of one.
    variables: IndexMap<String, Variable>,
    offsets: Vec<Variable>,
    intercept: bool,
    /// The columns that `.` stands for, or others whose spelling counts for any letter case.
    dot: &'a NameIndex,
    /// How many more variables may be put into products, which bounds the time and the memory.
    budget: usize,
}

impl Terms {
    pub(super) fn expand(node: &Node, dot: &NameIndex) -> Result<Self> {
        let (variables, offsets) = Default::default();
        let mut expander =
            Expander { variables, offsets, intercept: true, dot, budget: 10 * MAX_TERMS };
        let mut products = Vec::from_iter(expander.sum(node, true)?);
        products.sort_by_key(Vec::len);
        let Expander { variables, offsets, intercept, .. } = expander;
        Ok(Self { variables: variables.into_values().collect(), products, offsets, intercept })
    }

    /// The variables that some term uses, in the order of the terms.
    pub(super) fn used(&self) -> IndexSet<usize> {
        self.products.iter().flatten().copied().collect()
    }

    pub(super) fn label(&self, product: &Product) -> String {
        product.iter().map(|&v| self.variables[v].label.as_str()).collect::<Vec<_>>().join(":")
    }
}

impl Expander<'_> {
    /// `is_outermost` where an intercept or an offset can stand.
    fn sum(&mut self, node: &Node, is_outermost: bool) -> Result<Products> {
        let (first, others) = match node {
            Node::Chain(first, others) if "+-".contains(others[0].0) => (&**first, &others[..]),
            _ => (node, &[][..]),
        };
        let mut sum = Products::default();
        let others = others.iter().map(|(sign, node)| (*sign, node));
        for (sign, node) in [('+', first)].into_iter().chain(others) {
            let (adds, node) = match node {
                Node::Negate(inner) => (sign == '-', &**inner),
                _ => (sign == '+', node),
            };
            match node {
                Node::Number(x) if is_outermost && (*x == 0.0 || *x == 1.0) => {
                    self.intercept = adds == (*x == 1.0);
                }
                Node::Call { function, argument, source }
                    if function == "offset" && adds && is_outermost =>
                {
                    let offset = Source::Arithmetic(Expression::compile(argument)?);
                    if self.offsets.iter().all(|known| known.label != *source) {
                        self.offsets.push(Variable { label: source.clone(), source: offset });
                    }
                }
                _ if adds && sum.is_empty() => sum = self.product(node, is_outermost)?,
                _ if adds => sum.extend(self.product(node, is_outermost)?),
                _ => {
                    let removed = self.product(node, false)?;
                    self.spend(sum.len() / 100)?;
                    sum.retain(|product| !removed.contains(product));
                }
            }
            if sum.len() > MAX_TERMS {
                return Err(too_many_terms());
            }
        }
        Ok(sum)
    }

    fn product(&mut self, node: &Node, is_outermost: bool) -> Result<Products> {
        match node {
            Node::Name { name, .. } => Ok(Products::from([self.variable(node, name)?])),
            Node::Call { function, source, .. } if function != "offset" => {
                Ok(Products::from([self.variable(node, source)?]))
            }
            Node::Dot => {
                let dot = self.dot;
                self.spend(dot.len())?;
                let column = |name: &str| {
                    self.variable(&Node::Name { name: name.to_owned(), is_quoted: true }, name)
                };
                dot.names().map(column).collect()
            }
            Node::Chain(_, others) if "+-".contains(others[0].0) => self.sum(node, is_outermost),
            Node::Chain(first, others) => {
                let mut left = self.product(first, false)?;
                for (operator, node) in others {
                    let right = self.product(node, false)?;
                    let crossed = self.cross(&left, &right)?;
                    match operator {
                        '*' => left.extend(right.into_iter().chain(crossed)),
                        ':' => left = crossed,
                        _ => return Err(arithmetic_outside(*operator)),
                    }
                }
                Ok(left)
            }
            Node::Power(operands) => {
                let base = self.product(&operands[0], false)?;
                match operands[1] {
                    // R reads `x^2` as `x`, which is never what was meant.
                    Node::Number(order)
                        if base.len() > 1 && order >= 1.0 && order.fract() == 0.0 =>
                    {
                        let crossings = (order as usize).min(base.len());
                        (1..crossings).try_fold(base.clone(), |power, _| self.cross(&base, &power))
                    }
                    _ => Err(arithmetic_outside('^')),
                }
            }
            Node::Call { source, .. } => {
                Err(Error::invalid_argument(format!("`{source}` can only be added to the terms")))
            }
            Node::Number(_) | Node::Negate(_) => {
                Err(Error::invalid_argument("a number or a sign stands where a term should")
                    .with_remedy("`- 1` removes the intercept; put any arithmetic inside `I(…)`"))
            }
        }
    }

    fn variable(&mut self, node: &Node, text: &str) -> Result<Product> {
        let variable = Variable::new(node, text)?;
        let spelt = |name: &String| match self.dot.matches(name)[..] {
            [position] => self.dot.name(position).to_owned(),
            _ => name.clone(),
        };
        let key = match &variable.source {
            Source::Column(name, kind) => format!("{kind:?} {}", spelt(name)),
            Source::Arithmetic(expression) => format!("{:?}", expression.renamed(spelt)),
        };
        let entry = self.variables.entry(key);
        let position = entry.index();
        entry.or_insert(variable);
        Ok(vec![position])
    }

    fn cross(&mut self, left: &Products, right: &Products) -> Result<Products> {
        let mut crossed = Products::default();
        for (a, b) in left.iter().flat_map(|a| right.iter().map(move |b| (a, b))) {
            let mut product = [&a[..], b].concat();
            self.spend(product.len())?;
            product.sort_unstable();
            product.dedup();
            crossed.insert(product);
        }
        Ok(crossed)
    }

    fn spend(&mut self, work: usize) -> Result<()> {
        self.budget = self.budget.checked_sub(work).ok_or_else(too_many_terms)?;
        Ok(())
    }
}

fn too_many_terms() -> Error {
    Error::invalid_argument(format!(
        "the formula multiplies out to too many terms: the limit is {MAX_TERMS}"
    ))
    .with_remedy("ask for fewer interactions")
}

fn arithmetic_outside(operator: char) -> Error {
    Error::invalid_argument(format!("`{operator}` does no arithmetic among the terms of a formula"))
        .with_remedy(format!("put it inside `I(…)`, as in `I(x{operator}2)`"))
}
