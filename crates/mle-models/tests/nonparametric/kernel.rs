use std::f64::consts::TAU;

use mle_core::special::normal_cdf;
use mle_core::{ErrorKind, Result, Sample};
use mle_models::nonparametric::KernelDensity;

use crate::{SHAPES, assert_close, draws};

/// ln Σ w φ((x − xⱼ) / h) / h, kernel by kernel, over all values but `left_out`.
fn ln_sum(kernel: &KernelDensity, h: f64, x: f64, left_out: f64) -> f64 {
    let others = kernel.values().iter().zip(kernel.frequencies()).filter(|p| *p.0 != left_out);
    let terms = others.map(|(value, weight)| (weight, -0.5 * ((x - value) / h).powi(2)));
    let peak = terms.clone().fold(f64::NEG_INFINITY, |peak, term| term.1.max(peak));
    peak + (terms.map(|(w, ln)| w * (ln - peak).exp()).sum::<f64>() / h / TAU.sqrt()).ln()
}

/// The leave-one-out log-likelihood by its definition, without the most isolated rows.
fn leave_one_out(kernel: &KernelDensity, h: f64) -> f64 {
    let values = kernel.values();
    let gap = |at: usize| {
        let neighbours = [at.wrapping_sub(1), at + 1].into_iter().filter_map(|at| values.get(at));
        neighbours.fold(f64::INFINITY, |gap, x| gap.min((x - values[at]).abs()))
    };
    let mut rows: Vec<usize> = (0..values.len()).collect();
    rows.sort_by(|&a, &b| gap(a).total_cmp(&gap(b)));
    let mut isolated = kernel.leave_one_out().unwrap().isolated;
    while isolated > 0.0 {
        isolated -= kernel.frequencies()[rows.pop().unwrap()];
    }
    let term = |at: usize| {
        let (x, weight) = (values[at], kernel.frequencies()[at]);
        weight * (ln_sum(kernel, h, x, x) - (kernel.n() - weight).ln())
    };
    rows.into_iter().map(term).sum()
}

#[test]
fn a_weighted_fit_matches_scipy() -> Result<()> {
    // scipy.optimize.brentq on the derivative of the definition, then scipy.stats.norm summed.
    let values = [1.2, 1.9, 2.1, 2.8, 3.0, 3.7, 4.9, 7.5];
    let kernel = KernelDensity::fit(
        Sample::new(&values).weighted(&[1.0, 2.0, 1.0, 1.0, 3.0, 1.0, 1.0, 1.0]),
    )?;
    assert_close(kernel.bandwidth(), 1.549_019_694_121_098_7, 1e-9);
    assert_close(kernel.leave_one_out().unwrap().log_likelihood, -23.298_340_214_448_338, 1e-14);
    assert_close(kernel.cdf(3.3), 0.566_931_333_652_553_4, 1e-9);
    assert_close(kernel.quantile(0.566_931_333_652_553_4), 3.3, 1e-9);
    assert_close(kernel.ln_density(500.0), -50_547.636_523_936_984, 1e-8);
    insta::assert_snapshot!(kernel);
    Ok(())
}

#[test]
fn no_bandwidth_on_a_fine_grid_is_likelier() -> Result<()> {
    for seed in 0..12 * SHAPES {
        let kernel = KernelDensity::fit(draws(seed, [3, 6, 15, 60][seed as usize % 4], seed))?;
        let best = kernel.leave_one_out().unwrap().log_likelihood;
        for step in -100..=100 {
            let score = leave_one_out(&kernel, kernel.bandwidth() * 1.07_f64.powi(step));
            assert!(score <= best + 1e-9, "seed {seed}, step {step}: {score} beats {best}");
        }
    }
    Ok(())
}

#[test]
fn the_series_agree_with_the_sums_they_stand_for() -> Result<()> {
    for shape in 0..SHAPES {
        let values = draws(shape, 1500, shape);
        let kernel = KernelDensity::fit(&values)?;
        let (h, best) = (kernel.bandwidth(), kernel.leave_one_out().unwrap().log_likelihood);
        assert!((leave_one_out(&kernel, h) - best).abs() < 1e-7, "shape {shape}");
        assert!([0.995, 1.005].iter().all(|ratio| leave_one_out(&kernel, h * ratio) < best));

        let wide = KernelDensity::with_bandwidth(&values, 0.4)?;
        let places: Vec<f64> = (-40..40).map(|k| f64::from(k) * 0.17).collect();
        for (&x, ln_density) in places.iter().zip(wide.ln_densities(&places)) {
            let exact = ln_sum(&wide, 0.4, x, f64::NAN) - wide.n().ln();
            assert!((ln_density - exact).abs() < 1e-8, "shape {shape} at {x}");
            let below: f64 = values.iter().map(|value| normal_cdf((x - value) / 0.4)).sum();
            assert!((wide.cdf(x) - below / wide.n()).abs() < 1e-12, "shape {shape} at {x}");
        }
    }
    Ok(())
}

#[test]
fn the_bandwidth_follows_units_and_offsets() -> Result<()> {
    for shape in 0..SHAPES {
        // On this grid, adding the offset rounds nothing.
        let values: Vec<f64> = draws(shape, 400, 9).iter().map(|x| (x * 1e6).round()).collect();
        let plain = KernelDensity::fit(&values)?.bandwidth();
        for (scale, offset) in [(1e-200, 0.0), (-1e200, 0.0), (1.0, 1e14)] {
            let moved: Vec<f64> = values.iter().map(|x| x * scale + offset).collect();
            assert_close(KernelDensity::fit(&moved)?.bandwidth(), plain * scale.abs(), 1e-7);
        }
    }
    Ok(())
}

#[test]
fn ties_and_far_outliers_leave_the_bandwidth_alone() -> Result<()> {
    let mut values = draws(0, 500, 3);
    let plain = KernelDensity::fit(&values)?.bandwidth();
    assert_close(KernelDensity::fit(values.repeat(3))?.bandwidth(), plain, 1e-7);

    values.extend([-50.0, 1e9, 1e9, 1e300]);
    let wild = KernelDensity::fit(&values)?;
    assert_close(wild.bandwidth(), plain, 1e-7);
    assert_eq!(wild.leave_one_out().unwrap().isolated, 4.0);
    assert_close(wild.density(1e9), 2.0 / 504.0 / wild.bandwidth() / TAU.sqrt(), 1e-13);
    assert_eq!([1e200, f64::INFINITY].map(|x| wild.density(x)), [0.0; 2]);
    Ok(())
}

#[test]
fn threads_change_no_bit() -> Result<()> {
    let values = draws(2, 40_000, 4);
    let fit = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| KernelDensity::fit(&values))
    };
    assert_eq!(fit(1)?.bandwidth(), fit(3)?.bandwidth());
    Ok(())
}

#[test]
fn one_value_has_no_likeliest_bandwidth() -> Result<()> {
    assert_eq!(KernelDensity::fit(&[2.0; 5]).unwrap_err().kind(), ErrorKind::NoMaximum);
    assert_close(KernelDensity::fit(&[2.0, 5.0])?.bandwidth(), 3.0, 1e-9);
    assert_close(KernelDensity::with_bandwidth(&[2.0], 1.0)?.quantile(normal_cdf(1.0)), 3.0, 1e-15);
    assert!(KernelDensity::with_bandwidth(&[2.0], 0.0).is_err());
    Ok(())
}
