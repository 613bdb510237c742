//! Families with a density on an interval.

super::registry::register! {
    normal::Normal,
    log_normal::LogNormal,
    exponential::Exponential,
    gamma::Gamma,
    weibull::Weibull,
    beta::Beta,
    uniform::Uniform,
    student_t::StudentT,
    cauchy::Cauchy,
    laplace::Laplace,
    logistic::Logistic,
    log_logistic::LogLogistic,
    gumbel::Gumbel,
    gev::Gev,
    pareto::Pareto,
    generalized_pareto::GeneralizedPareto,
    inverse_gaussian::InverseGaussian,
}
