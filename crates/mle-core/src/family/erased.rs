//! Any family behind one type, with its compiled programs.

use std::any::{Any, TypeId};
use std::f64::consts::LN_2;
use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use super::Family;
use crate::{Domain, Expr, Program, Real};

/// What a row contributes.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Curve {
    Density,
    Cdf,
    Survival,
    /// F(upper) − F(lower).
    Mass,
}

impl Curve {
    pub(crate) const ALL: [Self; 4] = [Self::Density, Self::Cdf, Self::Survival, Self::Mass];
}

/// [`Family`]'s generic methods, for the two kinds of number that there are.
#[doc(hidden)]
pub trait Erased: Family {
    fn compute(&self, curve: Curve, parameters: &[f64], row: &[f64]) -> f64;
    fn record<'r>(&self, curve: Curve, parameters: &[Expr<'r>], row: &[Expr<'r>]) -> Expr<'r>;
}

impl<F: Family> Erased for F {
    fn compute(&self, curve: Curve, parameters: &[f64], row: &[f64]) -> f64 {
        own_curve(self, curve, parameters, row)
    }

    fn record<'r>(&self, curve: Curve, parameters: &[Expr<'r>], row: &[Expr<'r>]) -> Expr<'r> {
        own_curve(self, curve, parameters, row)
    }
}

fn own_curve<R: Real>(family: &impl Family, curve: Curve, parameters: &[R], row: &[R]) -> R {
    match curve {
        Curve::Density => family.ln_density(parameters, row),
        Curve::Cdf => family.ln_cdf(parameters, row[0]),
        Curve::Survival => family.ln_survival(parameters, row[0]),
        Curve::Mass => R::from(f64::NAN),
    }
}

/// A family of any type, cheap to clone. Every [`Family`] converts into it, and it dereferences to
/// one. It keeps the family's compiled programs, so reuse it to fit many samples.
#[derive(Clone)]
pub struct AnyFamily(Arc<Shared<dyn Erased>>);

struct Shared<F: ?Sized> {
    programs: [OnceLock<Arc<Program>>; 4],
    family: F,
}

impl<F: Family> From<F> for AnyFamily {
    fn from(family: F) -> Self {
        /// A family that holds nothing is the same every time, so it is compiled once.
        static KEPT: RwLock<Vec<(TypeId, AnyFamily)>> = RwLock::new(Vec::new());
        let shared = |family| Self(Arc::new(Shared { programs: Default::default(), family }));
        if size_of::<F>() > 0 {
            return shared(family);
        }
        if let Some((_, kept)) = KEPT
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
            .find(|(id, _)| *id == TypeId::of::<F>())
        {
            return kept.clone();
        }
        let new = shared(family);
        KEPT.write().unwrap_or_else(PoisonError::into_inner).push((TypeId::of::<F>(), new.clone()));
        new
    }
}

impl From<&AnyFamily> for AnyFamily {
    fn from(family: &AnyFamily) -> Self {
        family.clone()
    }
}

impl Deref for AnyFamily {
    type Target = dyn Family;

    fn deref(&self) -> &dyn Family {
        &self.0.family
    }
}

impl fmt::Debug for AnyFamily {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name())
    }
}

impl AnyFamily {
    /// The family itself, if it is an `F`.
    pub fn downcast<F: Family>(&self) -> Option<&F> {
        (&self.0.family as &dyn Any).downcast_ref()
    }

    /// Whether it is univariate and gives its CDF.
    pub fn has_cdf(&self) -> bool {
        self.columns() == 1 && !self.program(Curve::Cdf).is_nan()
    }

    /// The log-density: −∞ outside the support, and NaN for parameters outside their domains.
    pub fn ln_density<R: Real>(&self, parameters: &[R], row: &[R]) -> R {
        if row.len() != self.columns() {
            return R::from(f64::NAN);
        }
        let support = self.support();
        let (least, most) = support.domain.ends();
        let interior = if support.contains(1.0) {
            1.0
        } else if support.whole {
            least.max(most.min(0.0))
        } else {
            0.5 * (least + most.min(least + 2.0))
        };
        // A row outside is replaced and penalised, which keeps every derivative finite and liftable.
        let mut penalty = R::from(0.0);
        let mut replace = |x: R| {
            let inside = within(support.domain, x);
            let inside = if support.whole { inside * x.at_most(x.floor()) } else { inside };
            penalty = penalty + inside.select(0.0, f64::NEG_INFINITY);
            inside.select(x, interior)
        };
        let row: Vec<R> = row.iter().map(|&x| replace(x)).collect();
        self.checked(parameters, || self.unguarded(Curve::Density, parameters, &row) + penalty)
    }

    /// ln P(X ≤ x), for any x.
    pub fn ln_cdf<R: Real>(&self, parameters: &[R], x: R) -> R {
        self.checked(parameters, || self.tail(Curve::Cdf, parameters, x))
    }

    /// ln P(X > x), for any x.
    pub fn ln_survival<R: Real>(&self, parameters: &[R], x: R) -> R {
        self.checked(parameters, || self.tail(Curve::Survival, parameters, x))
    }

    /// ln P(lower < X ≤ upper), from the smaller tail, so that it holds far out on either side.
    pub fn ln_mass<R: Real>(&self, parameters: &[R], lower: R, upper: R) -> R {
        self.checked(parameters, || self.mass(parameters, lower, upper))
    }

    fn checked<R: Real>(&self, parameters: &[R], value: impl FnOnce() -> R) -> R {
        if parameters.len() != self.parameters().len() {
            return R::from(f64::NAN);
        }
        let fault = |(parameter, &value): (&crate::Parameter, &R)| {
            within(parameter.domain, value).select(0.0, f64::NAN)
        };
        self.parameters()
            .iter()
            .zip(parameters)
            .map(fault)
            .fold(value(), |value, fault| value + fault)
    }

    /// The family's own formula, for parameters and data that are known to be allowed.
    pub(crate) fn unguarded<R: Real>(&self, curve: Curve, parameters: &[R], row: &[R]) -> R {
        match curve {
            Curve::Mass => self.mass_by(parameters, row[0], row[1], &|curve, x| {
                self.unguarded(curve, parameters, &[x])
            }),
            _ => R::curve_of(&self.0.family, curve, parameters, row),
        }
    }

    pub(crate) fn tail<R: Real>(&self, curve: Curve, parameters: &[R], x: R) -> R {
        let support = self.support();
        let (least, most) = support.domain.ends();
        let (before, x) = if support.whole {
            (x.below(least.max(f64::MIN)), x.floor())
        } else {
            (x.at_most(least), x)
        };
        let [first, last] =
            if curve == Curve::Cdf { [f64::NEG_INFINITY, 0.0] } else { [0.0, f64::NEG_INFINITY] };
        before.select(first, x.at_least(most).select(last, self.unguarded(curve, parameters, &[x])))
    }

    pub(crate) fn mass<R: Real>(&self, parameters: &[R], lower: R, upper: R) -> R {
        self.mass_by(parameters, lower, upper, &|curve, x| self.tail(curve, parameters, x))
    }

    fn mass_by<R: Real>(
        &self,
        parameters: &[R],
        lower: R,
        upper: R,
        tail: &dyn Fn(Curve, R) -> R,
    ) -> R {
        if let Some(mixture) = self.downcast::<super::Mixture>() {
            return mixture.ln_mass(parameters, lower, upper);
        }
        let below = tail(Curve::Cdf, lower);
        let left = below.below(-LN_2);
        // A tail that iterates returns at once for NaN, which spares it on the other side's rows.
        let on_right = |x| tail(Curve::Survival, left.select(f64::NAN, x));
        let larger = left.select(tail(Curve::Cdf, left.select(upper, f64::NAN)), on_right(lower));
        let gap = left.select(below, on_right(upper)) - larger;
        let is_empty = gap.at_least(0.0) + larger.at_most(f64::NEG_INFINITY);
        let difference = is_empty.select(f64::NEG_INFINITY, larger + gap.ln_1m_exp());
        if self.support().whole {
            return difference;
        }
        // On a narrow interval the tails cancel. Gauss's two-point rule then has more digits, and is
        // taken wherever it agrees with them to within their own rounding.
        let (middle, half) = ((lower + upper) / 2.0, (upper - lower) / 2.0);
        let density = |side: f64| {
            self.unguarded(Curve::Density, parameters, &[middle + half * (side / 3.0_f64.sqrt())])
        };
        let rule = half.ln() + density(-1.0).ln_add_exp(density(1.0));
        let rounding = (larger.abs() + 1.0) * 1e-14 / gap.abs() + upper.abs() / half * 1e-15;
        (gap.abs().below(1e-3) * (rule - difference).abs().at_most(rounding))
            .select(rule, difference)
    }

    pub(crate) fn program(&self, curve: Curve) -> Arc<Program> {
        let columns = if curve == Curve::Mass { 2 } else { self.columns() };
        let record = || {
            Program::record(self.parameters().len(), columns, |parameters, row| {
                self.unguarded(curve, parameters, row)
            })
        };
        self.0.programs[curve as usize].get_or_init(|| Arc::new(record())).clone()
    }
}

/// 1 inside the finite ends of a domain, and 0 outside.
fn within<R: Real>(domain: Domain, x: R) -> R {
    let (lower, upper) = domain.ends();
    let rising =
        |a: R, b: R| if matches!(domain, Domain::Open(..)) { a.below(b) } else { a.at_most(b) };
    let side = |end: f64, test: &dyn Fn(R) -> R| {
        if end.is_finite() { test(R::from(end)) } else { R::from(1.0) }
    };
    side(lower, &|lower| rising(lower, x)) * side(upper, &|upper| rising(x, upper))
}
