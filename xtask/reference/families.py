"""Prints crates/mle-core/tests/families/mpmath.txt, from each family's textbook formulas at 120 digits.

A line holds a family, its parameters, `at`, a value, `=`, and ln f, ln F and ln S there.
"""

from collections.abc import Callable
from typing import Any

from mpmath import atan, beta, betainc, binomial, exp, expm1, gamma, gammainc, inf, log, mp, mpf, ncdf, npdf, pi, sqrt

Real = Any
Curves = tuple[Real, Real, Real]
"""The density, the CDF and the survival function."""

mp.dps = 120


def beta_tails(a: Real, b: Real, x: Real) -> tuple[Real, Real]:
    return betainc(a, b, 0, x, regularized=True), betainc(b, a, 0, 1 - x, regularized=True)


def gamma_tails(shape: Real, x: Real) -> tuple[Real, Real]:
    return gammainc(shape, 0, x, regularized=True), gammainc(shape, x, inf, regularized=True)


def by_hazard(rate: Real, cumulative: Real) -> Curves:
    return rate * exp(-cumulative), -expm1(-cumulative), exp(-cumulative)


def of_maxima(slope: Real, t: Real) -> Curves:
    return slope * exp(-t), exp(-t), -expm1(-t)


def by_odds(slope: Real, odds: Real) -> Curves:
    return slope * odds / (1 + odds) ** 2, odds / (1 + odds), 1 / (1 + odds)


def symmetric(density: Real, z: Real, tail: Real) -> Curves:
    return (density, tail, 1 - tail) if z < 0 else (density, 1 - tail, tail)


def student_t(x: Real, location: Real, scale: Real, df: Real) -> Curves:
    z = (x - location) / scale
    density = (1 + z * z / df) ** (-(df + 1) / 2) / (scale * sqrt(df) * beta(df / 2, 0.5))
    return symmetric(density, z, beta_tails(df / 2, 0.5, df / (df + z * z))[0] / 2)


def inverse_gaussian(x: Real, mean: Real, shape: Real) -> Curves:
    root = sqrt(shape / x)
    a, reflected = root * (x / mean - 1), exp(2 * shape / mean) * ncdf(-root * (x / mean + 1))
    return root / x * npdf(a), ncdf(a) + reflected, ncdf(-a) - reflected


def negative_binomial(x: Real, mean: Real, size: Real) -> Curves:
    p = size / (size + mean)
    return binomial(x + size - 1, x) * p**size * (1 - p) ** x, *beta_tails(size, x + 1, p)


def normal(x: Real, mean: Real, std_dev: Real) -> Curves:
    return npdf(x, mean, std_dev), ncdf(x, mean, std_dev), ncdf(-x, -mean, std_dev)


def gev(x: Real, location: Real, scale: Real, shape: Real) -> Curves:
    t = (1 + shape * (x - location) / scale) ** (-1 / shape)
    return of_maxima(t ** (shape + 1) / scale, t)


FAMILIES: dict[str, Callable[..., Curves]] = {
    "bernoulli": lambda _, p: (1 - p, 1 - p, p),
    "binomial": lambda x, p, n: (binomial(n, x) * p**x * (1 - p) ** (n - x), *beta_tails(n - x, x + 1, 1 - p)),
    "poisson": lambda x, rate: (rate**x * exp(-rate) / gamma(x + 1), *gamma_tails(x + 1, rate)[::-1]),
    "geometric": lambda x, p: (p * (1 - p) ** x, 1 - (1 - p) ** (x + 1), (1 - p) ** (x + 1)),
    "negative-binomial": negative_binomial,
    "normal": normal,
    "log-normal": lambda x, m, s: (normal(log(x), m, s)[0] / x, *normal(log(x), m, s)[1:]),
    "exponential": lambda x, rate: by_hazard(rate, rate * x),
    "gamma": lambda x, k, b: (b**k * x ** (k - 1) * exp(-b * x) / gamma(k), *gamma_tails(k, b * x)),
    "weibull": lambda x, k, s: by_hazard(k / x * (x / s) ** k, (x / s) ** k),
    "beta": lambda x, a, b: (x ** (a - 1) * (1 - x) ** (b - 1) / beta(a, b), *beta_tails(a, b, x)),
    "uniform": lambda x, a, b: (1 / (b - a), (x - a) / (b - a), (b - x) / (b - a)),
    "student-t": student_t,
    "cauchy": lambda x, m, s: symmetric(s / pi / (s * s + (x - m) ** 2), x - m, atan(s / abs(x - m)) / pi),
    "laplace": lambda x, m, s: symmetric(exp(-abs(x - m) / s) / (2 * s), x - m, exp(-abs(x - m) / s) / 2),
    "logistic": lambda x, m, s: by_odds(1 / s, exp((x - m) / s)),
    "log-logistic": lambda x, k, s: by_odds(k / x, (x / s) ** k),
    "gumbel": lambda x, m, s: of_maxima(exp((m - x) / s) / s, exp((m - x) / s)),
    "gev": gev,
    "pareto": lambda x, m, a: by_hazard(a / x, a * log(x / m)),
    "generalized-pareto": lambda x, s, k: by_hazard(1 / (s + k * x), log(1 + k * x / s) / k),
    "inverse-gaussian": inverse_gaussian,
}

POINTS: list[tuple[str, list[float], list[float]]] = [
    ("bernoulli", [1e-20], [0]),
    ("binomial", [0.3, 12], [0, 4, 11]),
    ("binomial", [0.5, 4000], [10, 2030]),
    ("binomial", [1e-9, 1e9], [0, 3]),
    ("poisson", [2.5], [0, 3, 400]),
    ("poisson", [20000], [5, 20100]),
    ("geometric", [1e-12], [0, 1e15]),
    ("negative-binomial", [6, 0.4], [0, 7, 20000]),
    ("negative-binomial", [3, 1e11], [0, 5]),
    ("negative-binomial", [4e9, 5], [2, 3e9]),
    ("normal", [1e9, 2], [1e9 - 100, 1e9 + 1, 1e9 + 100]),
    ("log-normal", [1, 0.5], [1e-30, 2, 1e30]),
    ("exponential", [2], [1e-200, 1, 1e4]),
    ("gamma", [0.01, 3], [1e-250, 0.1, 1000]),
    ("gamma", [4.5, 2], [1e-100, 2, 1e4]),
    ("gamma", [20000, 100], [1, 201, 400]),
    ("weibull", [1.7, 3], [1e-250, 2, 500]),
    ("weibull", [400, 5e4], [1e3, 50100]),
    ("beta", [0.1, 0.3], [1e-200, 0.4, 1 - 1e-12]),
    ("beta", [300.5, 500.25], [0.01, 0.38, 0.9]),
    ("uniform", [-1, 3], [-0.5, 2.5]),
    ("student-t", [1, 2, 3.5], [-1e100, 0.2, 1 + 1e-9, 40]),
    ("student-t", [0, 1, 1e9], [-2, 0.5]),
    ("cauchy", [1, 2], [-1e100, 0, 2, 1e20]),
    ("laplace", [1, 2], [-4000, 0, 4000]),
    ("logistic", [1, 2], [-4000, 2, 4000]),
    ("log-logistic", [3, 2], [1e-200, 3, 1e200]),
    ("gumbel", [1, 2], [-20, 2, 4000]),
    ("gev", [1, 2, 0.3], [-5, 2, 1e200]),
    ("gev", [1, 2, -0.3], [-50, 2, 7.5]),
    ("gev", [1, 2, 1e-12], [-3, 9]),
    ("pareto", [2, 1.5], [2.000001, 5, 1e250]),
    ("generalized-pareto", [2, 0.3], [1e-40, 3, 1e200]),
    ("generalized-pareto", [2, -0.25], [1, 7.5]),
    ("inverse-gaussian", [2, 5], [1e-3, 1.5, 900]),
    ("inverse-gaussian", [1, 400], [0.9, 1.0, 1.1]),
    ("inverse-gaussian", [1, 1e16], [1 - 2.0**-26, 1 + 2.0**-25]),
]

for name, parameters, values in POINTS:
    for value in values:
        logs = (mp.nstr(log(curve), 18) for curve in FAMILIES[name](*map(mpf, [value, *parameters])))
        print(name, *parameters, "at", value, "=", *logs)
