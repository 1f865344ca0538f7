from . import sources as sources
from .api.audit import Audit as Audit, audit as audit
from .api.backtest import backtest as backtest
from .api.comovement import Comovement as Comovement, comovement as comovement
from .api.compare import Comparison as Comparison, compare as compare
from .api.import_data import Import as Import, import_data as import_data
from .api.log import log as log
from .api.picks import Picks as Picks, picks as picks
from .api.regimes import Regimes as Regimes, regimes as regimes
from .api.rerun import Rerun as Rerun, rerun as rerun
from .api.result import Result as Result
from .api.reveal import Reveal as Reveal, reveal as reveal
from .api.run import run as run
from .api.signal import SignalStudy as SignalStudy, signal as signal
from .api.snapshot import snapshot as snapshot
from .api.sweep import Sweep as Sweep, sweep as sweep
from .clustering.peers import PeerGroups as PeerGroups, PeerMethod as PeerMethod, find_peers as find_peers
from .clustering.relative import peer_features as peer_features, peer_labels as peer_labels
from .clustering.scaling import deciles as deciles, mean_rank as mean_rank, scale as scale
from .data.checks.checkup import check as check
from .data.dataset import Dataset as Dataset
from .data.simulated import simulate_market as simulate_market
from .data.snapshot import Snapshot as Snapshot
from .errors import InputError as InputError, StrategyError as StrategyError
from .scoring.models import classifier as classifier
from .scoring.strategy import LearningStrategy as LearningStrategy, Strategy as Strategy
