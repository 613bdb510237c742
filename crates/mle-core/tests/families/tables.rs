//! Tails on many rows, which the engine reads from tables.

use mle_core::{Beta, Gamma, Likelihood, Normal, Objective, Order, Result, Sample, StudentT};

use crate::{assert_close, quantiles};

#[test]
fn many_intervals_match_mpmath() -> Result<()> {
    // mpmath, 70 digits: gammainc, betainc and ncdf, with central differences. Each list holds the
    // log-likelihood, the score, and the first row of the Hessian.
    #[rustfmt::skip]
    let cases: [(_, f64, f64, &[f64]); 4] = [
        (Gamma::new(2.5, 1.5)?, 0.0625, 8.0,
            &[-3017.0751072592766, 863.0495383459082, -2084.6403853418515, -460.6585052888299, 609.8466060238308]),
        (Beta::new(2.0, 5.5)?, 0.03125, 0.75,
            &[-2050.4987576399103, 444.39412160371694, -193.3581991687519, -482.2505692815378, 134.96541674025812]),
        (StudentT::new(1.1, 2.0, 3.5)?, -8.0, 24.0,
            &[-2486.8739351197737, 121.46751075097997, 576.8709217526404, -113.5318608087652, -46.85601815687393, -27.585201701674475, 20.652445109904775]),
        (Normal::new(1.1, 2.0)?, -8.0, 24.0,
            &[-3891.3391655691694, 492.77348835059223, 2564.359878711398, -207.11059415317726, -461.8923334128301]),
    ];
    for (member, origin, span, want) in cases {
        let ends = |row: u32| {
            let lower = origin + span * f64::from(row / 2 * 37 % 101) / 128.0;
            (lower + f64::from(row % 2) / 1024.0, lower + span * f64::from(1 + row / 2 % 5) / 16.0)
        };
        let (lower, upper): (Vec<f64>, Vec<f64>) = (0..1010).map(ends).unzip();
        let likelihood = Likelihood::new(member.family(), Sample::between(lower, upper))?;
        let at = likelihood.evaluate(member.values(), Order::Hessian);
        assert_close(
            likelihood.evaluate(member.values(), Order::Value).value,
            want[0],
            2e-15,
            &member,
        );
        assert_close(at.value, want[0], 2e-15, &member);
        let derivatives = at.gradient.iter().chain(&at.hessian);
        derivatives
            .zip(&want[1..])
            .for_each(|(&got, &want)| assert_close(got, want, 1e-13, &member));
    }
    Ok(())
}

/// The oracle is the same rows a few at a time, for which no table is made. On these rows mpmath
/// finds each of the two off by up to 2.7e-14, for Student's t at its largest `df`.
#[test]
fn each_row_keeps_its_digits_at_any_shape() -> Result<()> {
    const ROWS: usize = 2000;
    let mut members = vec![Normal::new(0.0, 1.0)?];
    for shape in [0.02, 0.5, 1.0, 2.0, 7.3, 99.0, 4e3, 1e8] {
        members.extend([Gamma::new(shape, 1.0)?, StudentT::new(0.0, 1.0, shape.max(0.1))?]);
        members.extend([Beta::new(shape, 0.7)?, Beta::new(shape, 3e4)?]);
    }
    for member in members {
        // Evenly spaced probabilities, and both far tails.
        let mut x = quantiles(&member, ROWS);
        x.extend((20..320).map(|k| member.quantile(0.9_f64.powi(k))));
        x.extend((20..320).map(|k| member.quantile(1.0 - 0.9_f64.powi(k))));
        x.retain(|&x| member.family().support().contains(x));
        let none = vec![0.0; x.len()];
        for sample in [Sample::new(&x).left_censored(&none), Sample::new(&x).right_censored(&none)]
        {
            let (all, rows) = (member.ln_densities(&sample)?, Vec::from_iter(0..x.len()));
            for rows in rows.chunks(100) {
                for (&row, want) in rows.iter().zip(&member.ln_densities(sample.select(rows))?) {
                    // What rounding x, or its log-odds, does to the tail by itself.
                    let slope = (member.ln_density(x[row]) - want).exp() * x[row].abs();
                    let allowed = 6e-14 * want.abs() + 4.0 * f64::EPSILON * slope;
                    let miss = (all[row] - want).abs();
                    assert!(miss <= allowed, "{member} at {}: {}, not {want}", x[row], all[row]);
                }
            }
        }
    }
    Ok(())
}
