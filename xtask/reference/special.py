"""Prints mpmath's values of the special functions: `special.py [COUNT [SEED]]`.

With no arguments it prints crates/mle-core/tests/special/mpmath.txt. A line holds a function's name,
its arguments, `=`, and its value, followed by any gradient and the lower triangle of the Hessian.

mpmath's own incomplete gamma and beta stall at large shapes. So their tails are integrated here, by a
method that shares nothing with the Rust code, and checked against mpmath's wherever those are quick.
"""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any

from mpmath import mp, mpf
from mpmath.calculus.quadrature import GaussLegendre

Real = Any
Jet = tuple[Real, list[Real], list[Real]]
"""A value, its gradient, and the lower triangle of its Hessian."""
Row = tuple[str, Sequence[float], Sequence[Real]]

mp.dps = 90
NODES = GaussLegendre(mp).calc_nodes(4, mp.prec)


def triangle(size: int) -> list[tuple[int, int]]:
    return [(i, j) for i in range(size) for j in range(i + 1)]


def flat(jet: Jet) -> list[Real]:
    return [jet[0], *jet[1], *jet[2]]


def tails(ln_density: Callable[[Real], Jet], start: Real, reach: float) -> tuple[Jet, Jet]:
    """ln of the mass below and above `start`, for a concave log-density whose last variable is the point.

    The gradient is the mean score in the tail, and the Hessian is its covariance plus its mean derivative.
    Further than `reach` from 0, the log-density is so straight that the panels may grow.
    """
    top, scores, seconds = ln_density(start)
    side, pairs = -1 if scores[-1] > 0 else 1, triangle(len(scores))
    weights, rows, edge, level = [], [], start, top
    while level > top - 90:
        level, scores, seconds = ln_density(edge)
        width = 1 / max(1 / max(1, (abs(edge) - reach) / 2), abs(scores[-1]) / 12, mp.sqrt(-seconds[-1]) / 3)
        for node, weight in NODES:
            value, scores, seconds = ln_density(edge + side * width * (node + 1) / 2)
            weights.append(weight * width / 2 * mp.exp(value - top))
            rows.append(
                scores + [second + scores[i] * scores[j] for second, (i, j) in zip(seconds, pairs, strict=True)]
            )
        edge += side * width
    total = mp.fsum(weights)
    means = [mp.fdot(weights, column) / total for column in zip(*rows, strict=True)]

    def logarithm(value: Real, factor: Real) -> Jet:
        first, second = [factor * mean for mean in means[: len(scores)]], means[len(scores) :]
        return value, first, [factor * mean - first[i] * first[j] for mean, (i, j) in zip(second, pairs, strict=True)]

    mass = mp.exp(top) * total
    near, far = logarithm(top + mp.log(total), 1), logarithm(mp.log1p(-mass), -mass / (1 - mass))
    return (near, far) if side < 0 else (far, near)


def gamma_tails(a: Real, x: Real) -> tuple[Jet, Jet]:
    a, x = mpf(a), mpf(x)
    constant, psi, curvature = mp.loggamma(a), mp.psi(0, a), mp.psi(1, a)

    def ln_density(u: Real) -> Jet:
        point = mp.exp(u)
        return a * u - point - constant, [u - psi, a - point], [-curvature, 1, -point]

    lower, upper = tails(ln_density, mp.log(x), 0)
    if max(a, x) < 100:
        assert abs(mp.log(mp.gammainc(a, x, mp.inf, regularized=True)) - upper[0]) < 1e-18
    return lower, upper


def ln_beta(a: Real, b: Real) -> Jet:
    psi, curvature = mp.psi(0, a + b), mp.psi(1, a + b)
    value = mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)
    hessian = [mp.psi(1, a) - curvature, -curvature, mp.psi(1, b) - curvature]
    return value, [mp.psi(0, a) - psi, mp.psi(0, b) - psi], hessian


def beta_tails(a: Real, b: Real, odds: Real) -> tuple[Jet, Jet]:
    a, b, odds = mpf(a), mpf(b), mpf(odds)
    constant, first, second = ln_beta(a, b)

    def ln_density(u: Real) -> Jet:
        ratio = mp.exp(u)
        y = 1 / (1 + ratio)
        x, ln_y = ratio * y, mp.log(y)
        scores = [u + ln_y - first[0], ln_y - first[1], a * y - b * x]
        seconds = [-second[0], -second[1], -second[2], y, -x, -(a + b) * x * y]
        return a * u + (a + b) * ln_y - constant, scores, seconds

    lower, upper = tails(ln_density, mp.log(odds), math.log(max(a, b, 1)))
    if max(a, b, odds) < 100:
        assert abs(mp.log(mp.betainc(a, b, 0, odds / (1 + odds), regularized=True)) - lower[0]) < 1e-18
    return lower, upper


def stirling_error(x: Real) -> list[Real]:
    value = mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2
    return [value, mp.psi(0, x) - mp.log(x) + 0.5 / x, mp.psi(1, x) - 1 / x - 0.5 / x**2]


def ln_normal_cdf(x: Real) -> list[Real]:
    hazard = mp.npdf(x) / mp.ncdf(x)
    return [mp.log(mp.ncdf(x)) if x < 0 else mp.log1p(-mp.ncdf(-x)), hazard, -hazard * (hazard + x)]


class Draw(Random):
    """Arguments that crowd the centre and the seams between methods, and reach far beyond them."""

    def decades(self, low: float, high: float) -> float:
        return float(f"{10 ** self.uniform(low, high):.4g}")

    def shape(self) -> float:
        whole = self.choice([0.5, 1, 1, 2, 3, 5, 8, 20, 100])
        return self.choice([whole, self.decades(-10, 0), self.decades(-1, 1), self.decades(1, 3), self.decades(3, 15)])

    def near(self, centre: float, size: float) -> float:
        spread = self.choice([self.uniform(-1, 1), self.uniform(-5, 5), self.uniform(-5, 5), self.uniform(-40, 40)])
        if self.random() < 0.15:
            return centre * self.decades(-20, 12)
        return centre * math.exp(spread / math.sqrt(max(size, 1)))


def distribution_rows(draw: Draw) -> Iterator[Row]:
    a = draw.shape()
    x = draw.near(max(a, 1), a)
    lower, upper = gamma_tails(a, x)
    yield "ln_gamma_p", [a, x], flat(lower)
    yield "ln_gamma_q", [a, x], flat(upper)
    for _ in range(2):
        a, b = draw.shape(), draw.shape()
        odds = draw.near(max(a, 1) / max(b, 1), a * b / (a + b))
        yield "ln_beta_cdf", [a, b, odds], flat(beta_tails(a, b, odds)[0])


def plain_rows(draw: Draw) -> Iterator[Row]:
    a, b = draw.shape(), draw.shape()
    yield "ln_gamma", [a], [mp.loggamma(a), mp.psi(0, a), mp.psi(1, a)]
    yield "stirling_error", [b], stirling_error(mpf(b))
    yield "ln_beta", [a, b], flat(ln_beta(mpf(a), mpf(b)))
    x = draw.choice([-draw.decades(0, 8), round(draw.uniform(-6, 6), 3), round(draw.uniform(-37, 37), 3)])
    yield "ln_normal_cdf", [x], ln_normal_cdf(mpf(x))
    yield "normal_cdf", [x], [mp.ncdf(x)]
    p = draw.choice([draw.decades(-300, -1), draw.decades(-3, -0.3), 1 - draw.decades(-15, -0.3)])
    root = mp.findroot(lambda z: mp.log(mp.ncdf(z) / min(p, 1 - p)), -math.sqrt(-math.log(min(p, 1 - p))))
    yield "normal_quantile", [p], [root if p < 0.5 else -root]


def significance_rows(draw: Draw) -> Iterator[Row]:
    """A quantile is one Newton step from the point whose probability was rounded to give its argument."""
    df, other = (draw.choice([draw.randint(1, 6), draw.decades(-0.5, 3), draw.decades(3, 12)]) for _ in range(2))
    x = draw.near(df, df / 2)
    lower, upper = gamma_tails(df / 2, x / 2)
    yield "chi_squared_survival", [x, df], [mp.exp(upper[0])]
    if 1e-300 < (p := float(mp.exp(lower[0]))) < 1 - 1e-6:
        yield "chi_squared_quantile", [p, df], [x * mp.exp((mp.log(p) - lower[0]) / lower[1][-1])]
    t = draw.choice(
        [draw.decades(-4, 0), draw.decades(0, 0.6), draw.decades(0, 1.5), draw.decades(0, min(300, 300 / df))]
    )
    tail = beta_tails(df / 2, 0.5, df / mpf(t) ** 2)[0]
    yield "student_t_two_sided", [t, df], [mp.exp(tail[0])]
    if (p := float(mp.exp(tail[0]) / 2)) > 1e-300:
        yield "student_t_quantile", [p, df], [-t * mp.exp((tail[0] - mp.log(2 * p)) / tail[1][-1] / 2)]
    df = min(df, 1000)
    f = draw.near(1, min(df, other) / 2)
    yield "f_survival", [f, df, other], [mp.exp(beta_tails(other / 2, df / 2, mpf(other) / df / f)[0][0])]


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 60
    draw = Draw(int(sys.argv[2]) if len(sys.argv) > 2 else 1)
    rows: list[Row] = []
    for index in range(count):
        rows += distribution_rows(draw)
        if index % 3 == 0:
            rows += [*plain_rows(draw), *significance_rows(draw)]
    for name, arguments, results in sorted(rows, key=lambda row: row[:2]):
        print(name, *arguments, "=", *map(float, results))


if __name__ == "__main__":
    main()
