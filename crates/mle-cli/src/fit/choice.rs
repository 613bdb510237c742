//! From the flags that state a model to its fits.

use std::collections::BTreeSet;

use mle_core::{
    AnyFamily, Categorical, Dirichlet, Domain, Error, Multinomial, MultivariateNormal, Parameter,
    Result, text,
};
use mle_io::table::{Kind, TableFile};
use mle_io::{density, position, unknown_name};
use mle_models::Ranking;
use mle_optim::Fitter;

use super::data::{Data, DataFlags};
use super::{Args, Fits};
use crate::shell;

/// What `--family` takes beside the registered families, and why each cannot be ranked.
const UNRANKED: [(&str, &str); 6] = [
    ("categorical", "takes labels"),
    ("dirichlet", "takes several columns"),
    ("multinomial", "takes several columns"),
    ("histogram", "has no AIC"),
    ("empirical", "has no AIC"),
    ("kernel", "has no AIC"),
];

fn known_families() -> Vec<String> {
    let registered = AnyFamily::all().into_iter().map(|family| family.name().into_owned());
    registered.chain(UNRANKED.map(|(name, _)| name.to_owned())).collect()
}

pub(super) fn family_help() -> String {
    format!(
        "A family, or several to rank by AIC [default: all that suit the data]\n\n{}, or `rounded-` before a continuous one",
        known_families().join(", ")
    )
}

/// The families that were typed, each once and as the library spells it.
pub(super) fn family_names(typed: &[String]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for name in typed.iter().map(|name| name.trim().to_lowercase().replace('_', "-")) {
        position("family", name.strip_prefix("rounded-").unwrap_or(&name), known_families())?;
        if !names.contains(&name) {
            names.push(name);
        }
    }
    match UNRANKED.iter().find(|(lone, _)| names.iter().any(|name| name == lone)) {
        Some((name, reason)) if names.len() > 1 => {
            let cause = format!("`{name}` {reason}, so it cannot be ranked with other families");
            Err(Error::invalid_argument(cause).with_remedy("fit it on its own"))
        }
        _ => Ok(names),
    }
}

/// The family of this name, over the data's columns or labels.
fn family(name: &str, data: &Data) -> Result<AnyFamily> {
    match (name, data.names()) {
        ("dirichlet" | "multinomial", [] | [_]) => {
            Err(Error::invalid_argument(format!("`{name}` takes several columns"))
                .with_remedy("name them, as in `--column a,b,c`"))
        }
        ("dirichlet", columns) => Dirichlet::new(columns).map(Into::into),
        ("multinomial", columns) => Multinomial::new(columns).map(Into::into),
        ("normal", columns @ [_, _, ..]) => MultivariateNormal::new(columns).map(Into::into),
        (_, columns @ [_, _, ..]) => {
            let cause =
                format!("`{name}` takes one column, but {} were named", text::list(columns));
            Err(Error::invalid_argument(cause)
                .with_remedy("name one, or use `normal`, `dirichlet` or `multinomial`"))
        }
        ("categorical", _) => match data.labels() {
            Some(labels) => Categorical::new(labels).map(Into::into),
            None => Err(Error::invalid_argument(
                "`categorical` takes a column of labels, and no intervals",
            )),
        },
        _ => AnyFamily::named(name),
    }
}

/// What is to be fitted, as far as that is known before the data are read.
pub(super) enum Choice {
    /// These families or, with none, whatever suits the data.
    Named(Vec<String>),
    /// A log-density, with the names of its columns.
    Own(AnyFamily, Vec<String>),
}

impl Choice {
    pub(super) fn new(args: &Args, mut families: Vec<String>) -> Result<Self> {
        let Some(text) = &args.log_density else {
            if families.is_empty() && args.mixture.is_given() {
                families.push("normal".to_owned());
            }
            return Ok(Self::Named(families));
        };
        let has_start = |name: &String| args.start.iter().any(|(other, _)| other == name);
        let starts = args.start.iter().chain(args.fixed().filter(|(name, _)| !has_start(name)));
        let mut parameters: Vec<(Parameter, f64)> =
            starts.map(|(name, start)| (Parameter::named(name, Domain::REAL), *start)).collect();
        if parameters.is_empty() {
            return Err(Error::invalid_argument("a log-density needs its parameters")
                .with_remedy("name each with a first value, as in `--start rate=1`"));
        }
        // A parameter in both lists is in the narrower domain.
        for (names, domain) in [(&args.positive, Domain::POSITIVE), (&args.unit, Domain::UNIT)] {
            for name in names {
                let at = position(
                    "parameter",
                    name.trim(),
                    parameters.iter().map(|(known, _)| &known.name),
                )?;
                parameters[at].0.domain = domain;
            }
        }
        density::parse(text, parameters).map(|(family, columns)| Self::Own(family, columns))
    }

    pub(super) fn read(&self, file: &TableFile, flags: &DataFlags) -> Result<Data> {
        let (columns, kind) = match self {
            Self::Own(family, columns) => {
                check_names(file, family, columns)?;
                (columns.clone(), Kind::Numbers)
            }
            Self::Named(families) => match flags.value_columns(file)? {
                columns if families == &["categorical"] => (columns, Kind::Labels),
                columns if families.is_empty() && columns.len() == 1 => (columns, Kind::Guess),
                columns => (columns, Kind::Numbers),
            },
        };
        Data::read(file, flags, columns, kind).inspect(Data::print_notes)
    }

    /// A fixed parameter applies to each family that has it.
    pub(super) fn fit<'a>(&self, args: &Args, data: &'a Data) -> Result<Fits<'a>> {
        let families = match self {
            Self::Own(family, _) => vec![family.clone()],
            Self::Named(names) if !names.is_empty() => {
                names.iter().map(|name| family(name, data)).collect::<Result<_>>()?
            }
            _ if data.names().len() > 1 => vec![family("normal", data)?],
            _ if data.labels().is_some() => vec![family("categorical", data)?],
            _ => Ranking::candidates(&data.sample()),
        };
        if args.mixture.is_given() {
            return super::mixture::fit(args, &families, data);
        }
        let known: BTreeSet<&str> = families.iter().flat_map(parameter_names).collect();
        args.fixed().try_for_each(|(name, _)| position("parameter", name, &known).map(drop))?;
        let fitter = |family: &AnyFamily| {
            let own =
                args.fixed().filter(|(name, _)| parameter_names(family).any(|own| own == name));
            let plain = Fitter::new(family).options(args.method.options());
            own.fold(plain, |fitter, (name, value)| fitter.fix(name, *value))
        };
        fit_each(&families.iter().map(fitter).collect::<Vec<_>>(), data)
    }
}

pub(super) fn fit_each<'a>(fitters: &[Fitter], data: &'a Data) -> Result<Fits<'a>> {
    match fitters {
        [only] => only.fit(data.sample()).map(Box::new).map(Fits::One),
        several => Ranking::new(several, data.sample()).map(Fits::Families),
    }
}

fn parameter_names(family: &AnyFamily) -> impl Iterator<Item = &str> {
    family.parameters().iter().map(|parameter| &*parameter.name)
}

/// Each name in a log-density must be a column or a parameter. One that is both gets a note.
fn check_names(file: &TableFile, family: &AnyFamily, columns: &[String]) -> Result<()> {
    // The error of a duplicate name has a place, and is left to the reader.
    let is_unknown = |name: &&String| file.find(name).is_err_and(|error| error.place().is_none());
    if let Some(name) = columns.iter().find(is_unknown) {
        let error =
            unknown_name("column or parameter", name, file.names().chain(parameter_names(family)));
        let remedy =
            format!("{} (a parameter is named in `--start`)", error.remedy().unwrap_or_default());
        return Err(error.with_remedy(remedy));
    }
    for name in parameter_names(family).filter(|name| file.names().any(|column| column == *name)) {
        shell::note(&format!(
            "`{name}` is taken as the parameter, and not as the column of that name"
        ));
    }
    Ok(())
}
