//! A straight line under three kinds of noise: least squares against maximum likelihood.

use mle_core::Result;
use mle_io::plot::{Color, Figure, Panel, Series};
use mle_models::LeastSquares;
use mle_models::regression::Predictors;
use mle_optim::prelude::*;
use mle_sim::{Outcome, Sampler, Seed, Study};

use super::{Table, measured};

const ROWS: usize = 30;
/// The intercept and the slope.
const TRUTH: [f64; 2] = [1.0, 0.5];

pub(super) fn run(seed: Seed) -> crate::Result<(Vec<Table>, Figure)> {
    let x: Vec<f64> = (0..ROWS).map(|row| 10.0 * row as f64 / (ROWS - 1) as f64).collect();
    let noises = [
        ("normal", Normal::new(0.0, 1.0)?),
        ("Laplace", Laplace::new(0.0, 1.0)?),
        ("t, 3 df", StudentT::new(0.0, 1.0, 3.0)?),
    ];
    let mut table = Table::new([
        "noise",
        "RMSE, least squares",
        "RMSE, maximum likelihood",
        "RMS gap between them",
        "failed",
    ]);
    let mut figure = Figure::new("");
    for (index, (name, noise)) in noises.into_iter().enumerate() {
        let (sampler, fitter) = (Sampler::new(&noise)?, line_with(&noise)?);
        let generate = |rows, seed| {
            let noisy = x.iter().zip(sampler.draw(rows, seed));
            Ok(noisy.map(|(x, noise)| TRUTH[0] + TRUTH[1] * x + noise).collect::<Vec<_>>())
        };
        let both = |y: &[f64]| -> Result<[[f64; 2]; 2]> {
            let squares = LeastSquares::new().fit(Predictors::from_columns(ROWS, [&x]), y)?;
            let likeliest = match name {
                "Laplace" => least_deviations(&x, y),
                _ => first_two(
                    fitter.fit(Sample::from_columns([&x[..], y]))?.distribution().values(),
                ),
            };
            Ok([first_two(squares.coefficients()), likeliest])
        };

        let slopes = |y: Vec<f64>, _| {
            let [[_, squares], [_, likeliest]] = both(&y)?;
            let slope = |label, value| Outcome::new("slope", value).label(label);
            let gap = Outcome::new("gap", squares - likeliest);
            Ok([slope("squares", squares), slope("likeliest", likeliest), gap])
        };
        let study = Study::generating(generate).target("slope", TRUTH[1]).target("gap", 0.0);
        let found = &study.sizes([ROWS]).replicates(2000).run(seed.child(index), slopes)?.sizes[0];
        let errors = found.performances.iter().map(|performance| measured(performance.rmse, 4));
        table.simulated_row(name, errors, &found.failures);

        let y = generate(ROWS, seed.child(10 + index))?;
        let [squares, likeliest] = both(&y)?;
        let line = |[a, b]: [f64; 2]| Series::line([(0.0, a), (10.0, a + 10.0 * b)]);
        let panel = Panel::new(format!("Noise: {name}"))
            .axes("x", "y")
            .with(Series::points(x.iter().copied().zip(y)).color(Color::GREY))
            .with(line(squares).label("least squares"))
            .with(line(likeliest).dashed().label("maximum likelihood"));
        figure = figure.with(panel);
    }
    Ok((vec![table], figure))
}

/// Fits a line, and the scale of noise like this, to the columns x and y.
fn line_with(noise: &Distribution) -> Result<Fitter> {
    let model = Model::new();
    let (intercept, slope) = (model.real("intercept", 0.0), model.real("slope", 0.0));
    let (x, y) = (model.column(&[]), model.column(&[]));
    let mut parameters = vec![intercept + slope * x, model.positive("scale", 5.0)];
    parameters.extend(noise.values()[2..].iter().map(|&df| Expr::from(df)));
    model.compile(noise.family().ln_density(&parameters, &[y]))
}

/// Laplace's likelihood is highest where Σ |residual| is least. That sum is all corners, so no
/// gradient vanishes there, but some line through two of the points attains it.
fn least_deviations(x: &[f64], y: &[f64]) -> [f64; 2] {
    let through = |i: usize, j: usize| {
        let slope = (y[j] - y[i]) / (x[j] - x[i]);
        let intercept = y[i] - slope * x[i];
        let deviations = x.iter().zip(y).map(|(x, y)| (y - intercept - slope * x).abs());
        (deviations.sum::<f64>(), [intercept, slope])
    };
    let lines = (0..x.len()).flat_map(|j| (0..j).map(move |i| through(i, j)));
    // Evenly spaced x can tie two lines exactly, and rounding must not choose between them.
    let better = |best: (f64, _), line: (f64, _)| if line.0 < best.0 - 1e-9 { line } else { best };
    lines.fold((f64::INFINITY, [0.0; 2]), better).1
}

fn first_two(values: &[f64]) -> [f64; 2] {
    [values[0], values[1]]
}
