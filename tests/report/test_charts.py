import re

import numpy as np
import pandas as pd
import pytest

from backtester.report import charts, marks, run_charts
from backtester.report.canvas import INK, Axis, Chart
from backtester.report.maps import map_places


def drawn(chart, mark):
    """Each run of the mark's path, as places."""
    runs = [re.findall(r"-?[\d.]+(?:e[-+]\d+)?", run) for run in chart.path(mark).split("M")[1:]]
    return [np.array(run, float).reshape(-1, 2).cumsum(axis=0) for run in runs]


@pytest.mark.parametrize("size", [1e-7, 1, 3e9])
def test_a_path_holds_its_values_and_breaks_at_gaps(size):
    chart = Chart([marks.line(range(6), size * np.array([1, -2.345, np.nan, 3, np.inf, 0.5]), INK)], Axis("whole"))
    runs = [run / [1, chart.scales[1].factor * size] for run in drawn(chart, chart.marks[0])]
    assert np.array(runs) == pytest.approx(np.array([[[0, 1], [1, -2.345]], [[3, 3]] * 2, [[5, 0.5]] * 2]), abs=1e-3)


@pytest.mark.parametrize("zoom", ["far", "near"])
@pytest.mark.parametrize("count", [40, 5000])
def test_shading_counts_every_day(count, zoom):
    days = pd.date_range("2005-01-03", periods=count)
    regimes = pd.Series(np.random.default_rng(0).choice(["calm", "rally", "selloff"], count), days)
    chart = charts.growth(pd.DataFrame({"strategy": np.linspace(1000, 2000, count)}, days), regimes=regimes)
    assert list(chart.legend) == ["Strategy", "Rally", "Selloff"]
    assert chart.scales[1].ends == (1000, 2000)
    shading = [mark for mark in chart.marks if mark.zoom == zoom]
    areas = {mark.name.lower(): sum(np.ptp(run, axis=0).prod() for run in drawn(chart, mark)) for mark in shading}
    assert areas == pytest.approx(regimes.value_counts().drop("calm").to_dict(), rel=2e-3)


def test_signed_importances_diverge_from_zero():
    table = pd.DataFrame({"up": [0.4, 0.2], "down": [-0.4, np.nan], "idle": 0.0}, pd.date_range("2020", periods=2))
    cells = {mark.labels[0]: (mark.colour, mark.opacity) for mark in run_charts.importance(table, signed=True).marks}
    assert list(cells) == ["+0.4", "+0.2", "-0.4", "0"]
    assert (cells["+0.4"], cells["-0.4"]) == ((marks.POSITIVE, marks.DEEPEST), (marks.NEGATIVE, marks.DEEPEST))
    assert cells["0"][1] == marks.PALEST < cells["+0.2"][1] < marks.DEEPEST


@pytest.mark.parametrize("count", [12, 300])
@pytest.mark.parametrize("outlier", [[1e4, 0, 0], [0, 0, -1e4], [1e4, 1e4, 1e4]])
def test_one_outlier_cannot_flatten_a_map(count, outlier):
    points = np.random.default_rng(0).normal(size=(count, 3)) * [3, 2, 0.1]
    places = map_places(np.vstack([points, outlier]))[:-1]
    assert np.ptp(places, axis=0).min() > 800
    fitted = np.c_[places, np.ones(count)] @ np.linalg.lstsq(np.c_[places, np.ones(count)], points[:, :2])[0]
    assert np.std(fitted - points[:, :2]) < 0.35 * points[:, :2].std()


@pytest.mark.parametrize("points", [np.ones((5, 3)), np.ones((1, 2)), np.array([[0.0], [1.0]])])
def test_a_map_of_very_little_stays_in_bounds(points):
    places = map_places(points)
    assert places.shape == (len(points), 2) and places.min() == 0 and places.max() <= 999
    assert len(np.unique(places, axis=0)) == len(np.unique(points, axis=0))
