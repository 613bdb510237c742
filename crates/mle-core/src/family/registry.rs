//! The built-in families by name, and how a family is written down and read back.

use super::{Rounded, Truncated, continuous, discrete};
use crate::{
    AnyFamily, Categorical, Dirichlet, Error, Mixture, Multinomial, MultivariateNormal, Result,
};

/// Declares each family's module, exports its type, and lists it in `all`.
macro_rules! register {
    ($($module:ident::$family:ident,)*) => {
        $(
            mod $module;
            pub use $module::$family;
        )*

        pub(super) fn all() -> Vec<crate::AnyFamily> {
            vec![$($family.into()),*]
        }
    };
}

pub(super) use register;

impl AnyFamily {
    /// Every built-in univariate family that needs no labels.
    pub fn all() -> Vec<Self> {
        [discrete::all(), continuous::all()].concat()
    }

    /// One of [`all`](Self::all) by its name, or a continuous one after `rounded-`.
    ///
    /// # Errors
    /// `InvalidArgument`, listing the names.
    pub fn named(name: &str) -> Result<Self> {
        let (all, plain) = (Self::all(), name.strip_prefix("rounded-"));
        let family = all[crate::text::position(
            "family",
            plain.unwrap_or(name),
            all.iter().map(|family| family.name()),
        )?]
        .clone();
        Ok(if plain.is_some() { Rounded::new(family)?.into() } else { family })
    }
}

/// All that it takes to make a built-in family again.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Blueprint {
    name: String,
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Vec::is_empty"))]
    labels: Vec<String>,
    /// Limits of truncation, where `None` is infinite.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    limits: Option<[Option<f64>; 2]>,
    /// How many components a mixture has, and their family.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    components: Option<(usize, Box<Blueprint>)>,
}

impl Blueprint {
    fn of(family: &AnyFamily) -> Self {
        if let Some(truncated) = family.downcast::<Truncated>() {
            let (lower, upper) = truncated.limits();
            let inner = Self::of(truncated.inner());
            let [least, most] = inner.limits.unwrap_or_default();
            let limits = [lower.max(least.unwrap_or(lower)), upper.min(most.unwrap_or(upper))];
            return Self {
                limits: Some(limits.map(|limit| limit.is_finite().then_some(limit))),
                ..inner
            };
        }
        Self {
            name: family.name().into_owned(),
            labels: family.labels().to_vec(),
            components: family
                .downcast::<Mixture>()
                .map(|mixture| (mixture.components(), Box::new(Self::of(mixture.inner())))),
            ..Self::default()
        }
    }

    #[cfg_attr(not(feature = "serde"), allow(dead_code))]
    fn build(self) -> Result<AnyFamily, Error> {
        let family = match self.name.as_str() {
            _ if let Some((count, inner)) = self.components => Mixture::of(inner.build()?, count)?,
            "normal" if !self.labels.is_empty() => MultivariateNormal::new(self.labels)?.into(),
            "dirichlet" => Dirichlet::new(self.labels)?.into(),
            "multinomial" => Multinomial::new(self.labels)?.into(),
            "categorical" => Categorical::new(self.labels)?.into(),
            name => AnyFamily::named(name)?,
        };
        let Some([lower, upper]) = self.limits else { return Ok(family) };
        Ok(Truncated::new(
            family,
            lower.unwrap_or(f64::NEG_INFINITY),
            upper.unwrap_or(f64::INFINITY),
        )?
        .into())
    }
}

/// Families are equal if they have the same name, labels and limits.
impl PartialEq for AnyFamily {
    fn eq(&self, other: &Self) -> bool {
        Blueprint::of(self) == Blueprint::of(other)
    }
}

/// A family is written by its name, so only a built-in one can be read back.
#[cfg(feature = "serde")]
impl serde::Serialize for AnyFamily {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Blueprint::of(self).serialize(serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for AnyFamily {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Blueprint::deserialize(deserializer)?.build().map_err(serde::de::Error::custom)
    }
}
