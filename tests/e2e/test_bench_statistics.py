"""The statistics beside SciPy's, and the engine's promises in seeded simulations."""

import math

import numpy
import pytest
from scipy import stats

from support import BUILD, output


def engine(*words):
    return output(BUILD / "tests/engine", *map(str, words))


def trials(count, races, factor, noise):
    """For each trial, each race's verdict, interval and rounds."""
    lines = engine("races", 1, count, races, factor, noise).splitlines()
    return [
        [(v, *map(float, rest)) for v, *rest in (race.split(",") for race in line.split())] for line in lines
    ]


@pytest.mark.parametrize("count", [1, 5, 8, 9, 12, 31, 100, 2500])
def test_medians_intervals_and_outliers_equal_scipys(count):
    values = numpy.random.default_rng(count).lognormal(size=count)
    lower, upper = numpy.quantile(values, [0.25, 0.75])
    fence = 1.5 * stats.iqr(values)
    for risk in (0.05, 0.01, 0.0001):
        median, low, high, outliers = map(float, engine("median", risk, *values).split())
        ends = stats.quantile_test(values).confidence_interval(1 - risk)
        assert median == pytest.approx(numpy.median(values))
        assert (low, high) == ((-math.inf, math.inf) if math.isnan(ends.low) else (ends.low, ends.high))
        assert outliers == sum((values < lower - fence) | (values > upper + fence))


@pytest.mark.parametrize(("count", "races"), [(3000, 1), (400, 10)])
def test_intervals_cover_despite_repeated_looks_and_many_benchmarks(count, races):
    results = trials(count, races, 1, 0.3)
    missed = sum(any(not low <= 1 <= high for _, low, high, _ in trial) for trial in results)
    alarms = sum(any(verdict in ("faster", "slower") for verdict, *_ in trial) for trial in results)
    assert alarms <= missed <= stats.binom.ppf(0.99, count, 0.01)
    assert missed > 0, "intervals that never miss are too wide"


def test_true_changes_are_found_early_and_small_ones_are_the_same():
    for factor, expected in ((1.05, "slower"), (0.95, "faster"), (1.005, "same")):
        results = [race for [race] in trials(200, 1, factor, 0.02)]
        assert sum(verdict == expected for verdict, *_ in results) >= 195
        assert numpy.median([rounds for *_, rounds in results]) < 200
