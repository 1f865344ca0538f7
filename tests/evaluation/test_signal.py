import numpy as np
import pandas as pd
import pytest
from kit import FIRST, Noise, closes, small_market

import backtester
from backtester import Dataset, Strategy
from backtester.evaluation.panel import centred_ranks
from backtester.evaluation.signal import quantile_means


class Fixed(Strategy):
    scores: dict[str, float]

    def score(self, past):
        return pd.Series(self.scores)


def test_the_signal_is_measured_from_fill_to_fill():
    paths = zip("ABCD", [104, 102, 98, 96], [102.96, 102, 98.98, 97.44], strict=True)
    prices = closes(days=70, **{name: [100, *[fill] * 65, later] for name, fill, later in paths})
    result = backtester.run(Fixed(scores={"A": 4, "B": 3, "C": 2, "D": 1}), Dataset.from_frames(prices))
    assert result.metrics["signal"]["rank_ic"] == pytest.approx(-1)
    assert result.metrics["signal"]["decile_returns"][::9] == pytest.approx([0.015, -0.01])


@pytest.mark.parametrize("seed", [0, 1])
def test_tied_scores_share_their_mean_return(seed):
    prices = closes(days=70, **{f"T{n:02}": [1, 1, 1 + n / 100] for n in range(20)})
    scores = {name: float(name >= "T18") for name in prices}
    result = backtester.run(Fixed(scores=scores), Dataset.from_frames(prices), seed=seed)
    assert result.metrics["signal"]["decile_returns"] == pytest.approx([0.085] * 9 + [0.185])
    assert any("Ties decided" in note for note in result.metrics["notes"])


def test_a_company_on_a_boundary_counts_in_part_on_each_side():
    assert quantile_means(np.array([3, 1, 2]), np.array([0.6, 0, 0.3]), 2) == pytest.approx([0.1, 0.5])


def test_distinct_scores_get_no_note_on_ties():
    assert not any("Ties" in note for note in backtester.run(Noise(), small_market()).metrics["notes"])


def test_thin_decisions_count_in_no_figure_and_the_scored_names_are_a_baseline():
    class ThinAtFirst(Noise):
        def score(self, past):
            return super().score(past).iloc[: 6 if past.date.year == 2021 else 34]

    whole, later = (backtester.run(ThinAtFirst(), small_market(), start=start) for start in (FIRST, "2022-01-01"))
    for figure, value in later.metrics["signal"].items():
        assert whole.metrics["signal"][figure] == pytest.approx(value), figure
    assert any(note.startswith("4 thin decisions") for note in whole.metrics["notes"])
    everything = backtester.run(ThinAtFirst(), small_market(), portfolio={"top": 99}).metrics
    assert whole.metrics["scored_names"]["cagr"] == pytest.approx(everything["strategy"]["cagr"])
    assert "for those that it scored" in whole.metrics["verdict"]["text"] and "All that were scored" in whole.report()
    assert "scored_names" not in backtester.run(Noise(), small_market()).metrics


def test_centred_ranks_are_pandas_s():
    random = np.random.default_rng(0)
    for values in (random.normal(size=(30, 9)), random.integers(4, size=(30, 9)).astype(float)):
        table = pd.DataFrame(values).mask(random.random(values.shape) < 0.3)
        expected = table.rank(axis=1).sub(0.5).div(table.count(axis=1), axis=0) - 0.5
        assert centred_ranks(table.to_numpy()) == pytest.approx(expected.to_numpy(), nan_ok=True)
