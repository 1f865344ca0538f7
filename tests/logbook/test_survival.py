import math

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from backtester.logbook.survival import p_of_best, trace_of

MONTHS = pd.date_range("2005-01-01", periods=240, freq="MS")


def ideas(count, likeness=0.0, seed=0, dates=MONTHS):
    rng = np.random.default_rng(seed)
    shared, own = rng.standard_normal(len(dates)), rng.standard_normal((count, len(dates)))
    return [pd.Series(0.1 * row, dates) for row in math.sqrt(likeness) * shared + math.sqrt(1 - likeness) * own]


def traces(*args, **settings):
    return [trace_of(ics) for ics in ideas(*args, **settings)]


def test_a_trace_is_the_first_quarter_then_centred_sums_of_length_one():
    ics = pd.Series([np.nan] + [0.3, 0.1] * 8, pd.date_range("2010-01-01", periods=17, freq="QS"))
    assert np.frombuffer(trace_of(ics), "<f4") == pytest.approx([4 * 2010 + 1] + [0.25, -0.25] * 8)


@pytest.mark.parametrize(
    "ics", [pd.Series(dtype=float), pd.Series(np.nan, MONTHS), pd.Series(0.1, MONTHS), ideas(1)[0][:33]]
)
def test_too_few_or_constant_ics_leave_no_trace(ics):
    assert trace_of(ics) == b""


def test_one_try_and_its_exact_copies_cost_nothing():
    assert p_of_best(0.03, traces(1)) == p_of_best(0.03, [b""]) == p_of_best(0.03, traces(1) * 40) == 0.03


def test_an_idea_turned_upside_down_is_the_same_idea():
    (ics,) = ideas(1)
    assert p_of_best(0.03, [trace_of(ics), trace_of(-ics)]) == pytest.approx(0.03, rel=0.01)


def test_an_unknown_p_stays_unknown():
    assert math.isnan(p_of_best(math.nan, traces(3)))


@pytest.mark.parametrize("p", [0, 5e-324, 1e-40, 1e-4, 0.05, 0.9, 1])
@pytest.mark.parametrize("likeness", [0, 0.999])
def test_it_lies_between_the_own_p_and_bonferronis(p, likeness):
    assert p <= p_of_best(p, [*traces(9, likeness), b""]) <= min(10 * p, 1)


def test_order_does_not_matter():
    search = [b"", *traces(200, 0.5)]
    assert p_of_best(0.001, search) == p_of_best(0.001, search[::-1])


@pytest.mark.parametrize("search", [traces(40), [b""] * 40, traces(20) + [b""] * 20])
def test_unrelated_or_untraced_tries_count_in_full(search):
    assert p_of_best(0.001, search) == pytest.approx(1 - 0.999**40, rel=0.06)


def test_near_copies_count_for_few():
    assert 0.001 < p_of_best(0.001, traces(40, 0.98)) < 0.004


def test_tries_are_alike_only_where_their_dates_meet():
    (ics,) = ideas(1)
    assert p_of_best(0.01, [trace_of(ics[:120]), trace_of(ics[120:])]) == pytest.approx(0.0199, rel=0.02)
    assert p_of_best(0.01, [trace_of(ics), trace_of(ics[6:])]) < 0.014


def test_lone_ideas_count_among_thousands_of_copies():
    search = traces(2000, 0.999999) + traces(3, seed=1)
    assert p_of_best(0.001, search) == pytest.approx(0.004, rel=0.15)


@pytest.mark.parametrize("likeness", [0, 0.5, 0.9])
def test_it_agrees_with_plain_simulation(likeness):
    search = traces(40, likeness)
    table = np.array([np.frombuffer(trace, "<f4")[1:] for trace in search])
    best = np.abs(np.random.default_rng(1).standard_normal((50_000, 80)) @ table.T).max(axis=1)
    assert p_of_best(0.005, search) == pytest.approx(np.mean(best > norm.isf(0.0025)), rel=0.12)
