"""Whether a try survives being the best of a search: the chance that one of so many worthless tries looks as good."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
import pandas as pd

STORED = np.dtype("<f4")
FEWEST_QUARTERS = 12  # over fewer, unrelated tries look alike by chance, and the search would cost too little
FLAT = 1e-9
DRAWS = 512
SAMPLED = 128  # tries against which the crowd around each is judged
SMALLEST_P = 1e-300


def trace_of(ics: pd.Series) -> bytes:
    """What tells how alike two tries are, from rank ICs by decision date, of which some may be NaN.

    Little-endian float32: the first quarter's number (4 x year + 0 to 3), then each calendar quarter's sum of the ICs
    less their mean, scaled to length 1. So the product of two traces is the correlation of the tries' mean ICs.
    Empty if the ICs never vary, or fall in fewer than 12 quarters.
    """
    known = ics.dropna()
    dates = pd.DatetimeIndex(known.index)
    quarters = np.asarray(4 * dates.year + dates.quarter - 1)
    if len(np.unique(quarters)) < FEWEST_QUARTERS:
        return b""
    sums = np.bincount(quarters - quarters.min(), known - known.mean())
    if (length := np.linalg.norm(sums)) < FLAT:
        return b""
    return np.append(quarters.min(), sums / length).astype(STORED).tobytes()


def p_of_best(own_p: float, traces: Sequence[bytes]) -> float:
    """The chance that any of the tries, were all worthless, would have a two-sided p-value of `own_p` or less.

    `traces` are of every try, the one judged included, in any order. Their statistics are taken as normal, with the
    traces' correlations; a try with an empty trace is unrelated to all others. The result lies between `own_p` and
    `own_p` x tries. It is a seeded estimate, good to about a tenth of its value.
    """
    if len(traces) < 2 or not 0 < own_p < 1:
        return own_p
    distinct = sorted(set(traces) - {b""})
    traced = own_p * _worth(_aligned(distinct), own_p) if len(distinct) > 1 else own_p * len(distinct)
    untraced = -math.expm1(traces.count(b"") * math.log1p(-own_p))
    either = untraced + traced * (1 - untraced)
    return min(max(either, own_p), own_p * len(traces), 1.0)


def _aligned(traces: list[bytes]) -> np.ndarray:
    """[tries, quarters], with zero outside a try's span."""
    rows = [np.frombuffer(trace, STORED) for trace in traces]
    starts = [int(row[0]) for row in rows]
    first = min(starts)
    end = max(start + len(row) - 1 for start, row in zip(starts, rows, strict=True))
    table = np.zeros((len(rows), end - first), np.float32)
    for line, start, row in zip(table, starts, rows, strict=True):
        line[start - first : start - first + len(row) - 1] = row[1:]
    return table


def _worth(tries: np.ndarray, p: float) -> float:
    """The chance that any try reaches `p`, over the chance that a given one does.

    A world is one normal shock a quarter, shared by all tries. Few worlds reach a small p, so each is drawn given that
    one chosen try does, and counts for the inverse of the chance of choosing any of the tries that reach it there.
    """
    rng = np.random.default_rng(0)
    shares = _shares(tries, rng)
    chosen = np.searchsorted(shares.cumsum(dtype=float), (np.arange(DRAWS) + 0.5) / DRAWS)
    quantile, tail = NormalDist().inv_cdf, max(p, SMALLEST_P) / 2
    beyond = np.array([-quantile(tail * (rank + 0.5) / DRAWS) for rank in rng.permutation(DRAWS)], np.float32)
    worlds = rng.standard_normal((DRAWS, tries.shape[1]), np.float32)
    worlds += (beyond - (worlds * tries[chosen]).sum(axis=1))[:, None] * tries[chosen]
    statistics = worlds @ tries.T
    reached = np.abs(statistics, out=statistics) >= -quantile(tail)
    reached[np.arange(DRAWS), chosen] = True  # whatever the rounding
    return float(np.mean(1 / np.einsum("wt,t->w", reached, shares)))


def _shares(tries: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """How often to choose each try: less in a crowd, so that a few lone ideas among thousands of copies are not missed.

    Any shares give the same estimate on average; these only steady it.
    """
    sample = tries[rng.permutation(len(tries))[:SAMPLED]]
    likeness = np.square(np.square(tries @ sample.T))
    rarity = 1 / (1 + len(tries) * likeness.mean(axis=1))
    return rarity / rarity.sum()
