//! From the flags that state a model to its fitters.

use std::collections::BTreeSet;

use mle_core::{AnyFamily, Categorical, Domain, Error, Parameter, Result};
use mle_io::table::{Kind, TableFile};
use mle_io::{density, unknown_name};
use mle_models::Ranking;
use mle_optim::Fitter;

use super::data::{Data, DataFlags};
use super::{Args, mixture, multivariate};
use crate::shell;

/// What is to be fitted, as far as that is known before the data are read.
pub(super) enum Choice {
    /// Whatever suits the data.
    Any,
    /// `None` is the categorical family, which needs its labels.
    Named(Vec<Option<AnyFamily>>),
    /// A family that takes several columns, by name.
    Joint(&'static str),
    /// A log-density, with the names of its columns.
    Own(AnyFamily, Vec<String>),
}

fn family_names() -> Vec<String> {
    AnyFamily::all()
        .iter()
        .map(|family| family.name().into_owned())
        .chain(["categorical".to_owned()])
        .chain(multivariate::NAMES.map(str::to_owned))
        .chain(super::nonparametric::NAMES.map(str::to_owned))
        .collect()
}

pub(super) fn family_help() -> String {
    format!(
        "A family, or several to rank by AIC [default: all that suit the data]\n\n{}, or `rounded-` before a continuous one",
        family_names().join(", ")
    )
}

fn family(typed: &str) -> Result<Option<AnyFamily>> {
    let name = typed.trim().to_lowercase().replace('_', "-");
    let plain = name.strip_prefix("rounded-").unwrap_or(&name);
    match family_names() {
        _ if name == "categorical" => Ok(None),
        known if known.iter().any(|known| known == plain) => AnyFamily::named(&name).map(Some),
        known => Err(unknown_name("family", plain, known)),
    }
}

/// The one of `names` that `--family` asks for, if any. Such a fit cannot be ranked, for this reason.
pub(super) fn unranked(
    families: &[String],
    names: &[&'static str],
    reason: &str,
) -> Result<Option<&'static str>> {
    let is_typed =
        |name: &&str| families.iter().any(|typed| typed.trim().eq_ignore_ascii_case(name));
    match names.iter().copied().find(is_typed) {
        Some(name) if families.len() > 1 => {
            let cause = format!("`{name}` {reason}, so it cannot be ranked with other families");
            Err(Error::invalid_argument(cause).with_remedy("fit it on its own"))
        }
        name => Ok(name),
    }
}

impl Choice {
    pub(super) fn new(args: &Args) -> Result<Self> {
        let Some(text) = &args.log_density else {
            if let Some(name) =
                unranked(&args.family, &multivariate::NAMES, "takes several columns")?
            {
                return Ok(Self::Joint(name));
            }
            let mut families = Vec::new();
            for family in args.family.iter().map(|name| family(name)) {
                families.extend(Some(family?).filter(|family| !families.contains(family)));
            }
            if families.is_empty() && args.mixture.is_given() {
                families.push(Some(mle_core::Normal.into()));
            }
            return Ok(if families.is_empty() { Self::Any } else { Self::Named(families) });
        };
        let mut starts = args.start.clone();
        let has_start = |name: &String| args.start.iter().any(|(other, _)| other == name);
        starts.extend(fixed(args).filter(|(name, _)| !has_start(name)).cloned());
        if starts.is_empty() {
            return Err(Error::invalid_argument("a log-density needs its parameters")
                .with_remedy("name each with a first value, as in `--start rate=1`"));
        }
        let mut parameters: Vec<(Parameter, f64)> = starts
            .iter()
            .map(|(name, start)| (Parameter::named(name, Domain::REAL), *start))
            .collect();
        // A parameter in both lists is in the narrower domain.
        for (names, domain) in [(&args.positive, Domain::POSITIVE), (&args.unit, Domain::UNIT)] {
            for name in names {
                let position = starts.iter().position(|(known, _)| known == name.trim());
                let position = position.ok_or_else(|| {
                    unknown_name("parameter", name, starts.iter().map(|(name, _)| name))
                })?;
                parameters[position].0.domain = domain;
            }
        }
        density::parse(text, parameters).map(|(family, columns)| Self::Own(family, columns))
    }

    pub(super) fn read(&self, file: &TableFile, flags: &DataFlags) -> Result<Data> {
        let (names, kind) = match self {
            Self::Own(family, columns) => {
                let parameters = family.parameters().iter().map(|parameter| &*parameter.name);
                // The error of a duplicate name has a place, and is left to the reader.
                let is_unknown =
                    |name: &&String| file.find(name).is_err_and(|e| e.place().is_none());
                if let Some(name) = columns.iter().find(is_unknown) {
                    let known = file.names().chain(parameters);
                    let error = unknown_name("column or parameter", name, known);
                    let guess = error.remedy().unwrap_or_default();
                    let remedy = format!("{guess} (a parameter is named in `--start`)");
                    return Err(error.with_remedy(remedy));
                }
                for name in parameters.filter(|name| file.names().any(|column| column == *name)) {
                    shell::note(&format!(
                        "`{name}` is taken as the parameter, and not as the column of that name"
                    ));
                }
                (columns.clone(), Kind::Numbers)
            }
            Self::Named(families) if families[..] == [None] => {
                (flags.value_columns(file)?, Kind::Labels)
            }
            Self::Named(families) if families.contains(&None) => {
                return Err(Error::invalid_argument(
                    "`categorical` takes labels, so it cannot be ranked with families of numbers",
                )
                .with_remedy("fit it on its own"));
            }
            Self::Named(_) | Self::Joint(_) => (flags.value_columns(file)?, Kind::Numbers),
            Self::Any => (flags.value_columns(file)?, Kind::Guess),
        };
        let kind = if names.len() > 1 && kind == Kind::Guess { Kind::Numbers } else { kind };
        Data::read(file, flags, names, kind)
    }

    /// The families to fit, or to mix.
    pub(super) fn families(&self, data: &Data) -> Result<Vec<AnyFamily>> {
        let joint = |name: &str| multivariate::family(name, data.names());
        Ok(match (self, data.labels()) {
            (Self::Own(family, _), _) => vec![family.clone()],
            (Self::Joint(name), _) => vec![joint(name)?],
            (Self::Any, _) if data.names().len() > 1 => vec![joint("normal")?],
            (Self::Named(families), _) if data.names().len() > 1 => {
                let name = |family: &Option<AnyFamily>| {
                    family.as_ref().map_or("categorical".into(), |family| family.name())
                };
                families.iter().map(|family| joint(&name(family))).collect::<Result<_>>()?
            }
            (_, Some(labels)) => vec![Categorical::new(labels)?.into()],
            (Self::Named(families), None) if families[..] == [None] => {
                return Err(Error::invalid_argument(
                    "`categorical` takes a column of labels, and no intervals",
                ));
            }
            (Self::Named(families), None) => families.iter().flatten().cloned().collect(),
            (Self::Any, None) => Ranking::candidates(&data.sample()),
        })
    }

    /// One fitter for each family. A fixed parameter applies to each family that has it.
    pub(super) fn fitters(&self, args: &Args, data: &Data) -> Result<Vec<Fitter>> {
        let families = self.families(data)?;
        if let Some(mixtures) = mixture::fitters(args, &families) {
            return mixtures;
        }
        let has = |family: &AnyFamily, name: &str| {
            family.parameters().iter().any(|parameter| parameter.name == name)
        };
        let parameters = families.iter().flat_map(|family| family.parameters());
        let known: BTreeSet<&str> = parameters.map(|parameter| &*parameter.name).collect();
        if let Some((name, _)) = fixed(args).find(|(name, _)| !known.contains(name.as_str())) {
            return Err(unknown_name("parameter", name, known));
        }
        let fitter = |family: &AnyFamily| {
            let own = fixed(args).filter(|(name, _)| has(family, name));
            own.fold(Fitter::new(family).options(args.method.options()), |fitter, (name, value)| {
                fitter.fix(name, *value)
            })
        };
        Ok(families.iter().map(fitter).collect())
    }
}

pub(super) fn fixed(args: &Args) -> impl Iterator<Item = &(String, f64)> {
    args.fix.iter().flat_map(|assignments| &assignments.0)
}
