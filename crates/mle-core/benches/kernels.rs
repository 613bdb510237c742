//! The vector kernels over a block that stays in the cache, and the special functions one by one.
//!
//! `cargo bench --bench kernels -- FILTER`. `MLE_VECTOR=avx2` or `baseline` caps the instructions.

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use mle_core::special::*;
use mle_core::vector::{self, Lanes};
use mle_core::vectorize;

const BLOCK: usize = 1000;

fn kernels(criterion: &mut Criterion) {
    let x: Vec<f64> = (1..=BLOCK).map(|k| 0.01 * k as f64).collect();
    let mut results = vec![0.0; BLOCK];
    let mut group = criterion.benchmark_group("vector");
    group.throughput(Throughput::Elements(BLOCK as u64));
    macro_rules! bench_maps {
        ($($name:ident($($argument:expr)?)),*) => {$(
            group.bench_function(stringify!($name), |bencher| {
                bencher.iter(|| {
                    let (results, x) = black_box((&mut results[..], &x[..]));
                    vectorize!(|lanes| for (result, &x) in results.iter_mut().zip(x) {
                        *result = Lanes::$name(lanes, x $(, $argument)?);
                    })
                })
            });
        )*};
    }
    bench_maps!(exp(), exp_m1(), ln(), ln_1p(), ln_ratio_gap(3.0), softplus(), logistic());
    group.bench_function("sums of x and x²", |bencher| {
        bencher.iter(|| {
            vectorize!(|_| vector::sums(
                [black_box(&x)],
                #[inline(always)]
                |[x]| [x, x * x]
            ))
        })
    });
    group.bench_function("sums of x and ln x", |bencher| {
        bencher.iter(|| {
            vectorize!(|lanes| vector::sums(
                [black_box(&x)],
                #[inline(always)]
                |[x]| [x, lanes.ln(x)]
            ))
        })
    });
}

/// The arguments of each incomplete function reach each of its methods, at about its slowest.
fn special(criterion: &mut Criterion) {
    macro_rules! bench_calls {
        ($($name:ident($($argument:expr),*)),* $(,)?) => {$(
            criterion.bench_function(concat!("special/", stringify!($name($($argument),*))), |bencher| {
                bencher.iter(|| $name($(black_box($argument)),*))
            });
        )*};
    }
    bench_calls!(
        ln_gamma(2.5),
        digamma(0.3),
        digamma(2.5),
        digamma(50.0),
        trigamma(0.3),
        trigamma(2.5),
        trigamma(50.0),
        stirling_error_jet(2.5),
        stirling_error_jet(50.0),
        ln_beta(0.5, 2.5),
        ln_beta_jet(0.5, 2.5),
        ln_beta_jet(7.0, 2.5),
        ln_normal_cdf(-1.0),
        ln_normal_cdf_jet(-1.0),
        ln_normal_cdf_jet(-4.5),
        normal_quantile(0.3),
        normal_quantile(0.975),
        chi_squared_quantile(0.95, 3.0),
        student_t_quantile(0.975, 194.0),
        student_t_quantile(0.975, 5.0),
        student_t_two_sided(2.2, 194.0),
        ln_gamma_q(1.5, 1.0),
        ln_gamma_q_jet(1.5, 1.0),
        ln_gamma_q(0.5, 2.1),
        ln_gamma_q_jet(0.5, 2.1),
        ln_gamma_q(2.5, 2.0),
        ln_gamma_q_jet(2.5, 2.0),
        ln_gamma_q(2.5, 3.0),
        ln_gamma_q_jet(2.5, 3.0),
        ln_gamma_q(99.5, 99.0),
        ln_gamma_q_jet(99.5, 99.0),
        ln_gamma_q(1e12, 1e12),
        ln_gamma_q_jet(1e12, 1e12),
        ln_gamma_q(1e12, 1.000005e12),
        ln_gamma_q_jet(1e12, 1.000005e12),
        ln_beta_cdf(1.5, 0.5, 0.9),
        ln_beta_cdf_jet(1.5, 0.5, 0.9),
        ln_beta_cdf(2.5, 5.5, 0.4),
        ln_beta_cdf_jet(2.5, 5.5, 0.4),
        ln_beta_cdf(1e9, 0.5, 4e8),
        ln_beta_cdf_jet(1e9, 0.5, 4e8),
        ln_beta_cdf(1e12, 1e12, 1.0),
        ln_beta_cdf_jet(1e12, 1e12, 1.0),
    );
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    kernels(&mut criterion);
    special(&mut criterion);
    criterion.final_summary();
}
