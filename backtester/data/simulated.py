"""A simulated market, whose truth is known: the demo, and the test bench for the method.

Industries differ widely in their typical ratios. A company's profit margin wanders around its industry's,
and once a report is filed, that offset sets the company's expected return. The margin alone says little;
the margin beside the company's peers says much. Nothing else foretells returns.
"""

import numpy as np
import pandas as pd

from backtester.data.dataset import Dataset

LAST_DAY = pd.Timestamp("2024-12-31")
INDUSTRIES = pd.DataFrame.from_dict(
    {
        "software": (0.30, 0.55, 0.30, 0.35, 0.02, 0.25, 1.2),
        "medicines": (0.22, 0.35, 0.45, 0.20, 0.04, 0.50, 0.9),
        "banks": (0.26, 0.06, 0.90, 0.09, 0.002, 5.00, 1.2),
        "utilities": (0.13, 0.22, 0.70, 0.01, 0.07, 1.90, 0.7),
        "retail": (0.03, 2.20, 0.62, 0.06, 0.05, 0.70, 0.9),
        "machinery": (0.08, 0.95, 0.50, 0.13, 0.03, 0.90, 1.0),
        "energy": (-0.02, 0.60, 0.38, 0.03, 0.12, 1.60, 1.1),
        "brands": (0.17, 1.20, 0.78, 0.04, 0.03, 0.35, 0.8),
    },
    orient="index",
    columns=["margin", "turnover", "leverage", "cash", "capex", "assets_to_cap", "beta"],
)
MARGIN_SPREAD = 0.015
DAILY_TURNOVER = 0.006  # the share of a company that changes hands on a usual day
SIGNAL_PER_YEAR = 0.18  # extra return for a margin one spread above the industry's, at strength 1


def simulate_market(seed: int = 0, signal: float = 1.0, companies: int = 260, years: int = 12) -> Dataset:
    """`signal` is the planted effect's strength (0: none). About four fifths of `companies` are members."""
    random = np.random.default_rng(seed)
    calendar = pd.bdate_range(f"{LAST_DAY.year - years + 1}-01-01", LAST_DAY, unit="ns", name="date")
    ends = pd.date_range(calendar[0] - pd.DateOffset(years=2), LAST_DAY, freq="QE", unit="ns")
    tickers = pd.Index([f"SIM{number:0{len(str(companies))}d}" for number in range(companies)])
    industry = random.permutation(companies) % len(INDUSTRIES)
    typical = INDUSTRIES.iloc[industry]

    edge = _wander(random, (len(ends), companies), persistence=0.8)
    filed = ends.to_numpy()[:, None] + random.integers(22, 58, edge.shape).astype("timedelta64[D]")
    market = _market_returns(random, len(calendar))
    industry_returns = random.normal(0, 0.004, (len(calendar), len(INDUSTRIES)))
    growth = np.empty((len(calendar), companies), order="F")
    for company, beta in enumerate(typical["beta"]):
        known_edge = edge[np.searchsorted(filed[:, company], calendar.to_numpy()) - 1, company]
        own = random.normal(signal * SIGNAL_PER_YEAR / 252 * known_edge, 0.016)
        growth[:, company] = np.cumprod(1 + beta * market + industry_returns[:, industry[company]] + own)

    dividends = np.exp(0.02 * np.arange(len(calendar)) / 252)[:, None]
    raw_close = growth / dividends * random.uniform(20, 120, companies)
    shares = random.lognormal(19.5, 0.7, companies)
    market_cap = raw_close[calendar.searchsorted(ends).clip(max=len(calendar) - 1)] * shares
    dollars = raw_close * shares * DAILY_TURNOVER
    splits = _split_dear_stocks(raw_close, calendar, tickers)
    items = _line_items(random, typical, edge, market_cap)
    items["shares"] = np.tile(shares, (len(ends), 1))
    for ticker, date, ratio in splits.itertuples(index=False):
        company = tickers.get_loc(ticker)
        items["shares"][filed[:, company] >= date, company] *= ratio

    membership, delistings = _lifetimes(random, calendar, tickers)
    for ticker, date in zip(delistings["ticker"], delistings["date"], strict=True):
        gone = np.s_[calendar.get_loc(date) :, tickers.get_loc(ticker)]
        growth[gone] = raw_close[gone] = np.nan
    return Dataset.from_frames(
        pd.DataFrame(growth, calendar, tickers, copy=False),
        raw_close=pd.DataFrame(raw_close, calendar, tickers, copy=False),
        volume=pd.DataFrame(_volume(seed, dollars, raw_close), calendar, tickers, copy=False),
        fundamentals=_filings(random, items, ends, filed, tickers, delistings),
        membership=membership,
        splits=splits,
        delistings=delistings,
        companies=pd.DataFrame(
            {
                "ticker": tickers,
                "name": "Simulated " + typical.index + " " + tickers.str[3:],
                "sector": typical.index,
            }
        ),
        market=pd.DataFrame(
            {
                "date": calendar,
                "benchmark": 100 * np.cumprod(1 + market),
                "nasdaq": 1000 * np.cumprod(1 + 1.2 * market + industry_returns[:, 0]),
                "risk_free": 0.02,
            }
        ),
        factors=pd.DataFrame({"date": calendar, "market": market - 0.02 / 252}),
        name=f"Simulated market (seed {seed}, signal {signal:g})",
        simulated=True,
        benchmark_name="Simulated index",
    )


def _wander(random: np.random.Generator, shape: tuple[int, ...], persistence: float) -> np.ndarray:
    """Standard normal values, each row correlated with the one before."""
    values = random.standard_normal(shape)
    for row in range(1, len(values)):
        values[row] = persistence * values[row - 1] + np.sqrt(1 - persistence**2) * values[row]
    return values


def _market_returns(random: np.random.Generator, days: int) -> np.ndarray:
    """Calm spells of about eight months, and turbulent ones of about two."""
    turbulent = np.repeat(np.arange(days) % 2 == 1, random.geometric(np.resize([1 / 170, 1 / 40], days)))[:days]
    return random.normal(np.where(turbulent, -0.0004, 0.0005), np.where(turbulent, 0.02, 0.007))


def _volume(seed: int, usual_dollars: np.ndarray, raw_close: np.ndarray) -> np.ndarray:
    """Shares as traded. A generator of its own leaves the rest of a seed's market as saved results know it."""
    noise = np.random.default_rng([seed, 1]).uniform(0.5, 1.5, raw_close.shape[::-1]).T
    return np.round(usual_dollars * noise / raw_close)


def _split_dear_stocks(raw_close: np.ndarray, calendar: pd.DatetimeIndex, tickers: pd.Index) -> pd.DataFrame:
    """Halve, in place, each price that has passed 300 at a half-yearly look."""
    splits = []
    for day in range(100, len(calendar), 126):
        dear = np.flatnonzero(raw_close[day - 1] > 300)
        raw_close[day:, dear] /= 2
        splits += [(ticker, calendar[day], 2.0) for ticker in tickers[dear]]
    return pd.DataFrame(splits, columns=["ticker", "date", "ratio"])


def _line_items(
    random: np.random.Generator, typical: pd.DataFrame, edge: np.ndarray, market_cap: np.ndarray
) -> dict[str, np.ndarray]:
    """Quarters x companies. Businesses grow with their market value, so that yields stay in range."""

    def near(name: str, spread: float) -> np.ndarray:
        return typical[name].to_numpy() * np.exp(spread * _wander(random, edge.shape, persistence=0.95))

    assets = market_cap * near("assets_to_cap", 0.12)
    revenue = assets * near("turnover", 0.08) / 4
    income = revenue * (typical["margin"].to_numpy() + MARGIN_SPREAD * edge)
    liabilities = assets * near("leverage", 0.03)
    cash, capex = assets * near("cash", 0.12), assets * near("capex", 0.12) / 4
    return {
        "revenue": revenue,
        "gross_profit": income + 0.3 * revenue,
        "operating_income": income + 0.04 * revenue,
        "net_income": income,
        "operating_cash_flow": income + capex * random.normal(1, 0.15, edge.shape),
        "capex": capex,
        "total_assets": assets,
        "total_liabilities": liabilities,
        "equity": assets - liabilities,
        "current_assets": cash + 0.6 * revenue,
        "current_liabilities": 0.3 * liabilities,
        "cash": cash,
        "inventory": 0.3 * revenue,
        "long_term_debt": 0.5 * liabilities,
    }


def _filings(
    random: np.random.Generator,
    items: dict[str, np.ndarray],
    ends: pd.DatetimeIndex,
    filed: np.ndarray,
    tickers: pd.Index,
    delistings: pd.DataFrame,
) -> pd.DataFrame:
    """One report a quarter while the company lives, and a later restatement of one in thirty."""
    index = pd.MultiIndex.from_product([ends, tickers], names=["period_end", "ticker"])
    first = pd.DataFrame({name: values.ravel() for name, values in {"filed": filed, **items}.items()}, index)
    restated = first.loc[random.random(len(first)) < 1 / 30, ["filed", "net_income"]]
    restated["filed"] += pd.to_timedelta(random.integers(90, 300, len(restated)), unit="D")
    restated["net_income"] *= random.normal(0.97, 0.05, len(restated))
    filings = pd.concat([first, restated]).reset_index()
    last_day = delistings.set_index("ticker")["date"].reindex(tickers, fill_value=LAST_DAY)
    return filings[filings["filed"] <= filings["ticker"].map(last_day)]


def _lifetimes(
    random: np.random.Generator, calendar: pd.DatetimeIndex, tickers: pd.Index
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A fifth of the companies leave the index, each replaced that day; half of those are delisted."""
    changes = len(tickers) // 5
    leavers, joiners = random.permutation(tickers)[: 2 * changes].reshape(2, changes)
    dates = calendar[random.integers(60, len(calendar), changes)]
    membership = pd.DataFrame(
        {
            "start": pd.Series(dates, joiners).reindex(tickers, fill_value=calendar[0]),
            "end": pd.Series(dates, leavers).reindex(tickers),
        }
    )
    delistings = pd.DataFrame(
        {"ticker": leavers, "date": dates, "return": random.choice([-0.6, 0.1, 0.2, 0.3], changes)}
    )
    return membership.reset_index(names="ticker"), delistings[::2]
