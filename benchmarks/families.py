"""How often 30 worthless signals yield a corrected discovery: python benchmarks/families.py DATA [FAMILIES]

Each family has ten signals of fresh noise, ten of noise that lasts, and ten that bet on random sectors and on a
random mix of beta, volatility and size. They go through a study's own ICs, errors and correction, on real returns.
"""

import sys

import numpy as np

from backtester import Dataset
from backtester.config import Config
from backtester.evaluation.inference import Estimate
from backtester.evaluation.panel import Panel, centred_ranks, rank_correlations
from backtester.scoring.timeline import Timeline
from backtester.studying.family import SIGNIFICANT, adjusted

EACH_KIND = 10
PERSISTENCE = 0.9  # from month to month, as momentum's


def worthless(panel: Panel, traits: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
    """A bet changes sign at random each year, since a sector or a trait may truly have paid in these years."""
    fresh, lasting, bets = random.standard_normal((3, EACH_KIND, *panel.returns.shape), dtype=np.float32)
    for row in range(1, len(panel.dates)):
        lasting[:, row] = PERSISTENCE * lasting[:, row - 1] + np.sqrt(1 - PERSISTENCE**2) * lasting[:, row]
    years = panel.dates.year - panel.dates.year[0]
    for bet in bets:
        tilt = random.normal(size=panel.sectors.max() + 2)[panel.sectors] + traits @ random.normal(
            0, 3, traits.shape[2]
        )
        bet += tilt * random.choice([-1, 1], years.max() + 1)[years, None]
    return [*fresh, *lasting, *bets]


if __name__ == "__main__":
    families = int(sys.argv[2]) if len(sys.argv) > 2 else 200
    config = Config.checked({"rebalance": "monthly", "start": "2008-01-01"})
    timeline = Timeline(Dataset.read(sys.argv[1]), config)
    panel = Panel(timeline, timeline.candidates(config, 0))
    traits = np.nan_to_num(np.dstack([centred_ranks(trait) for trait in panel.traits.values()]))
    plain = corrected = 0
    for seed in range(families):
        signals = worthless(panel, traits, np.random.default_rng(seed))
        p_values = [Estimate.of(rank_correlations(scores, panel.returns)).p_value for scores in signals]
        plain += min(p_values) < SIGNIFICANT
        corrected += adjusted(p_values).min() < SIGNIFICANT
    print(f"Of {families} families, {plain} have a discovery before the correction, and {corrected} after it.")
