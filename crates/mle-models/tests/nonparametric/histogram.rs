use mle_core::{ErrorKind, Result, Sample};
use mle_models::nonparametric::Histogram;

use crate::{SHAPES, assert_close, draws};

#[test]
fn counts_masses_and_densities_follow_their_definitions() -> Result<()> {
    let (values, frequencies) = ([0.0, 1.0, 2.5, 5.0, f64::NAN], [1.0, 2.0, 4.0, 1.0, 0.0]);
    let histogram =
        Histogram::with_edges(Sample::new(&values).weighted(&frequencies), &[0.0, 1.0, 5.0])?;
    let bins: Vec<_> = histogram.bins().map(|bin| (bin.count, bin.mass, bin.density)).collect();

    assert_eq!(bins, [(1.0, 0.125, 0.125), (7.0, 0.875, 0.21875)]);
    assert_eq!([-1.0, 5.0, 5.1].map(|x| histogram.density(x)), [0.0, 0.21875, 0.0]);
    assert_eq!([-1.0, 3.0, 9.0].map(|x| histogram.cdf(x)), [0.0, 0.5625, 1.0]);
    assert_eq!([0.0, 0.5625, 1.0].map(|p| histogram.quantile(p)), [0.0, 3.0, 5.0]);
    assert_close(histogram.log_likelihood(), 0.125_f64.ln() + 7.0 * 0.21875_f64.ln(), 1e-15);
    insta::assert_snapshot!(histogram);
    Ok(())
}

#[test]
fn decimal_edges_hold_the_values_that_read_the_same() -> Result<()> {
    let histogram = Histogram::with_width(&[0.1, 0.2, 0.3, 0.6, 0.7], 0.1)?;
    assert_eq!(histogram.edges(), [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8]);
    assert_eq!(histogram.counts(), [1.0, 1.0, 1.0, 0.0, 0.0, 1.0, 1.0]);
    Ok(())
}

#[test]
fn values_on_a_grid_fill_their_bins_evenly() -> Result<()> {
    for (step, offset) in [(1.0, 0.0), (3.0, 1.0), (0.1, 0.0), (0.25, 1e9), (1.0 / 3.0, -7.0)] {
        for (points, repeats) in [(6, 5000), (100, 3), (100, 200)] {
            let values: Vec<f64> = (0..points).map(|k| offset + f64::from(k) * step).collect();
            let histogram = Histogram::new(values.repeat(repeats))?;
            let inner = &histogram.counts()[1..histogram.counts().len() - 1];
            assert!(inner.iter().all(|count| *count == inner[0] && *count > 0.0), "{histogram}");
        }
    }
    assert_eq!(Histogram::new(&[0.0, 1.0, 1.0, 3.0])?.edges(), [-0.5, 0.5, 1.5, 2.5, 3.5]);
    assert_eq!(Histogram::new(&[4.0; 3])?.edges(), [3.5, 4.5]);
    Ok(())
}

#[test]
fn wild_outliers_and_heavy_ties_leave_the_bulk_its_detail() -> Result<()> {
    let mut values = draws(0, 1000, 1);
    let clean = Histogram::new(&values)?;
    values.extend([-9e99, 1e9, 1e300]);
    let wild = Histogram::new(&values)?;
    assert_eq!(&wild.counts()[2..wild.counts().len() - 4], clean.counts());
    assert_eq!(wild.bulk(), clean.bulk());

    values.extend([0.0; 20_000]);
    assert!((20..200).contains(&Histogram::new(&values)?.counts().len()));
    Ok(())
}

#[test]
fn every_row_is_counted_at_any_scale() -> Result<()> {
    let changes = [(1.0, 0.0), (1e-290, 0.0), (1e290, 0.0), (1.0, 1e15), (1e-9, -3.0), (0.0, 0.3)];
    for seed in 0..20 * SHAPES {
        for (scale, offset) in changes {
            let count = [1, 2, 5, 40, 3000][seed as usize % 5];
            let values: Vec<f64> =
                draws(seed, count, seed).iter().map(|x| x * scale + offset).collect();
            let histogram = Histogram::new(&values)?;
            assert!(histogram.counts().len() < 500, "{histogram}");
            for bin in histogram.bins() {
                let inside = values.iter().filter(|&&x| bin.lower <= x && x < bin.upper);
                assert_eq!(inside.count() as f64, bin.count);
            }
            let area = histogram.bins().map(|bin| bin.density * (bin.upper - bin.lower)).sum();
            assert_close(area, 1.0, 1e-13);
            assert_eq!(histogram.n(), count as f64);
        }
    }
    Ok(())
}

#[test]
fn frequencies_are_repeats() -> Result<()> {
    let values = draws(2, 300, 2);
    assert_eq!(
        Histogram::new(Sample::new(&values).weighted(&[4.0; 300]))?,
        Histogram::new(values.repeat(4))?
    );
    Ok(())
}

#[test]
fn bad_input_is_refused() {
    let kind = |result: Result<Histogram>| result.unwrap_err().kind();
    assert_eq!(Histogram::new(&[1.0, f64::INFINITY]).unwrap_err().row(), Some(1));
    assert_eq!(kind(Histogram::new(&[0.0; 0])), ErrorKind::InvalidData);
    assert_eq!(kind(Histogram::with_edges(&[3.0], &[0.0, 1.0])), ErrorKind::InvalidData);
    assert_eq!(kind(Histogram::with_edges(&[1.0], &[1.0, 1.0])), ErrorKind::InvalidArgument);
    let censored = Sample::new(&[1.0]).right_censored(&[0.0]);
    assert_eq!(kind(Histogram::new(censored)), ErrorKind::InvalidArgument);
    for width in [0.0, f64::NAN, 1e-3] {
        assert_eq!(kind(Histogram::with_width(&[0.0, 1e9], width)), ErrorKind::InvalidArgument);
    }
}
