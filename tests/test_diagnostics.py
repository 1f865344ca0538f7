import pandas as pd
import pytest
from kit import Noise, small_market
from pandas.testing import assert_frame_equal

import backtester


class Explained(Noise):
    def score(self, past):
        self.report_diagnostics(breadth=len(past.universe), group=past.sectors, margin=past.ratios["net_margin"])
        return super().score(past)


def test_any_strategy_s_diagnostics_reach_the_tables_and_the_report(tmp_path):
    result = backtester.run(Explained(), small_market())
    assert result.decisions["breadth"].tolist() == result.decisions["priced"].tolist()
    assert result.decisions["stability"].iloc[1:].eq(1).all() and result.metrics["signal"]["peer_rank_ic"] is not None
    sectors = small_market().companies.set_index("ticker")["sector"]
    assert result.scores["group"].tolist() == sectors[result.scores["ticker"]].tolist()
    assert "<strong>Breadth</strong>" in result.report()
    assert_frame_equal(backtester.Result.load(result.save(tmp_path)).scores, result.scores)
    assert list(backtester.picks(Explained(), small_market()).picks)[-2:] == ["group", "margin"]


@pytest.mark.parametrize(
    ("values", "message"), [({"score": 1}, "another name"), ({"table": pd.DataFrame()}, "should be a number")]
)
def test_an_unusable_diagnostic_is_refused(values, message):
    class Confused(Noise):
        def score(self, past):
            self.report_diagnostics(**values)

    with pytest.raises(backtester.StrategyError, match=message):
        backtester.backtest(Confused(), small_market())
