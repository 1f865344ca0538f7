"""The figures of quantile books and of top-less-bottom spreads."""

import math
from collections.abc import Sequence
from itertools import product

import pandas as pd

from backtester.accounting.ledger import Account
from backtester.data.factors import daily_factors
from backtester.data.spacing import year_length
from backtester.evaluation.attribution import attribution
from backtester.evaluation.panel import Panel
from backtester.evaluation.performance import performance
from backtester.studying.books import QUANTILES, WEIGHTINGS, everyone, free, keep, lead_over_cash, quantile, spread
from backtester.studying.figures import Quantiles, Returns, Spread
from backtester.studying.subjects import Scored


class Spreads:
    """Those of all the `signals`, under each weighting, before and after costs."""

    def __init__(self, signals: Sequence[Scored], panel: Panel, account: Account) -> None:
        self._panel, keys = panel, list(product(signals, WEIGHTINGS))
        recipes = [spread(signal.sorts, weighting) for signal, weighting in keys]
        (market, *gross), (_, *net) = keep([everyone(panel), *recipes], panel, [free(account), account])
        self._gross, self._net = dict(zip(keys, gross, strict=True)), dict(zip(keys, net, strict=True))
        self._market = market.values
        self._factors, _ = daily_factors(panel.timeline.dataset, panel.dates[0], panel.timeline.calendar[-1])

    def values(self, signal: Scored) -> pd.DataFrame:
        """Days x weightings, before costs."""
        return pd.DataFrame({weighting: self._gross[signal, weighting].values for weighting in WEIGHTINGS})

    def figures(self, signal: Scored) -> dict[str, Spread]:
        """By weighting, for those that the data support."""
        figures = {}
        for weighting in WEIGHTINGS:
            gross, net = self._gross[signal, weighting], self._net[signal, weighting]
            if len(gross.values):
                years = (len(gross.values) - 1) / year_length(gross.values.index)
                figures[weighting] = Spread(
                    before_costs=self._returns(gross.values),
                    after_costs=self._returns(net.values),
                    turnover=gross.traded / 2 / years,
                )
        return figures

    def alpha_beyond(self, signal: Scored, known: Sequence[Scored]) -> tuple[float, float]:
        """And its t: of the equal spread before costs, after the factors and the equal spreads of `known`."""
        curves = [curve for other in known if len(curve := self._gross[other, "equal"].values)]
        rates = self._panel.timeline.daily_rates
        others = {f"known {n}": curve.pct_change().iloc[1:] - rates(curve.index) for n, curve in enumerate(curves)}
        return self._alpha(self._gross[signal, "equal"].values, self._factors.join(pd.DataFrame(others), how="outer"))

    def _returns(self, values: pd.Series) -> Returns:
        whole = performance(values, self._panel.timeline.daily_rates(values.index))
        (alpha, alpha_t), t = self._alpha(values, self._factors), lead_over_cash(values, self._panel).t
        return Returns(cagr=whole.cagr, sharpe=whole.sharpe, t=t, alpha=alpha, alpha_t=alpha_t)

    def _alpha(self, values: pd.Series, factors: pd.DataFrame) -> tuple[float, float]:
        equity = pd.DataFrame({"strategy": values, "equal_weight": self._market.reindex(values.index)})
        fit = attribution(equity, self._panel.timeline.daily_rates(values.index), factors) if len(values) else None
        return (fit.alpha, fit.alpha_t) if fit else (math.nan, math.nan)


def quantile_returns(signal: Scored, account: Account) -> dict[str, Quantiles]:
    """By weighting, for those that the data support."""
    rates = signal.panel.timeline.daily_rates
    recipes = [quantile(signal.sorts, *each) for each in product(WEIGHTINGS, range(QUANTILES))]
    gross, net = (
        [performance(book.values, rates(book.values.index)).cagr if len(book.values) else math.nan for book in books]
        for books in keep(recipes, signal.panel, [free(account), account])
    )
    parts = {weighting: slice(n * QUANTILES, (n + 1) * QUANTILES) for n, weighting in enumerate(WEIGHTINGS)}
    return {
        weighting: Quantiles(before_costs=gross[part], after_costs=net[part])
        for weighting, part in parts.items()
        if not all(map(math.isnan, gross[part]))
    }
