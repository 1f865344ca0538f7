import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from kit import small_market

SMALL = ["--data=demo", "--set=demo.companies=30", "--set=demo.years=3"]
PRICES = "date,ticker,adj_close\n2020-03-02,A,1\n2020-03-03,A,2\n"


def header(path):
    return path.read_text().splitlines()[0]


def test_run_writes_the_documented_files_and_its_config_runs_again(cli):
    code, output, _ = cli(
        "run", "demo", *SMALL, "--set", "strategy.k=3", "--set", "strategy.model_settings.n_estimators=5"
    )
    assert code == 0 and "simulated" in output
    folder = Path("reports/demo")
    assert {name: header(folder / f"{name}.csv") for name in ("equity", "holdings", "scores", "trades")} == {
        "equity": "date,strategy,equal_weight,benchmark,overlay,slots",
        "holdings": "date,ticker,weight,score",
        "scores": "date,ticker,score,group",
        "trades": "date,ticker,side,value,cost,reason",
    }
    metrics = json.loads((folder / "metrics.json").read_text())
    assert {"strategy", "equal_weight", "benchmark", "overlay", "signal", "luck", "provenance"} <= set(metrics)
    assert metrics["provenance"]["simulated"] and (folder / "SIMULATED.txt").exists()
    assert "Simulated data" in (folder / "report.html").read_text()

    assert cli("run", folder / "config.toml", "--out", "again")[0] == 0
    assert Path("again/equity.csv").read_text() == (folder / "equity.csv").read_text()
    assert cli("compare", folder, "again")[0] == 0
    assert header(Path("reports/compare/compare.csv")).startswith("run,cagr,sharpe,max_drawdown")


def test_paths_in_a_config_are_relative_to_it(cli):
    small_market().save("project/market")
    Path("project/idea.py").write_text("from backtester.strategies.value import Value\nclass Idea(Value): pass")
    Path("project/idea.toml").write_text('data = "market"\n[strategy]\nuse = "idea.py"', encoding="utf-8-sig")
    Path("mine.csv").write_text("Symbol;Shares\nSIM01;10\n")
    assert cli("picks", "project/idea.toml", "--holdings", "mine.csv", "--cash", "5000")[0] == 0
    assert header(Path("reports/idea-picks/picks.csv")).startswith("ticker,score,rank")
    assert pd.read_csv("reports/idea-picks/orders.csv").set_index("ticker").loc["SIM01", "held"] == 10


def test_sweep_regimes_and_comovement_write_their_files(cli):
    small_market().adj_close.to_csv("closes.csv")
    assert cli("sweep", "value", *SMALL, "--vary", "portfolio.top=3..4", "--seeds", "2", "--out", "s")[0] == 0
    assert header(Path("s/sweep.csv")).startswith("portfolio.top,seed,cagr,sharpe,max_drawdown,rank_ic")
    assert cli("regimes", "closes.csv", "--column", "SIM00", "--k", "3", "--out", "r")[0] == 0
    assert set(pd.read_csv("r/regimes.csv", index_col="date")["regime"]) == {"calm", "selloff", "rally"}
    assert cli("comovement", "closes.csv", "--start", "2023-01-01", "--out", "c")[0] == 0
    assert header(Path("c/clusters.csv")).startswith("name,cluster") and header(Path("c/elbow.csv")) == "k,inertia"


@pytest.mark.parametrize(
    ("arguments", "files", "words"),
    [
        ("run nowhere.toml", {}, ["nowhere.toml"]),
        ("run clusterforest", {}, ["Did you mean 'cluster_forest'"]),
        ("run cluster_forest", {}, ["backtester fetch sp500"]),
        ("run a.toml", {"a.toml": "data = demo"}, ["a.toml", "line 1"]),
        ("run a.toml", {"a.toml": "seed = 1"}, ["strategy.use"]),
        ("run a.toml", {"a.toml": '[strategy]\nuse = "gone.py"'}, ["gone.py"]),
        ("run demo --set portfolio.tpo=5", {}, ["portfolio.tpo", "'top'"]),
        ("run demo --set top=5", {}, ["'portfolio.top'"]),
        ("run demo --set overlay.exposure.sellof=1", {}, ["'selloff'"]),
        ("run demo --set strategy.peer=none", {}, ["'peers'"]),
        ("run demo --set strategy.peers=friends", {}, ["strategy.peers", "'sector'", "'friends'"]),
        ("run demo --set strategy.k=many", {}, ["strategy.k", "integer", "silhouette"]),
        ("run demo --set strategy.k_range=[9,5]", {}, ["strategy.k_range", "smaller"]),
        ("run demo --set strategy.ratios=['net_margn']", {}, ["'net_margin'"]),
        ("run demo --set strategy.model=RandomForest", {}, ["'RandomForestClassifier'"]),
        ("run demo --set portfolio.top=-1", {}, ["portfolio.top", "got -1"]),
        ("run demo --set portfolio.top=true", {}, ["portfolio.top"]),
        ("run demo --set portfolio.cost_bps=nan", {}, ["portfolio.cost_bps"]),
        ("run demo --set overlay.exposure.calm=1.5", {}, ["overlay.exposure.calm", "got 1.5"]),
        ("run demo --set start=2008", {}, ["start", "2008-01-01"]),
        ("run demo --set start=2030-01-01", {}, ["No decision"]),
        ("run demo --set start=2022-01-01 --set end=2021-01-01", {}, ["before end"]),
        ("run demo --set seed", {}, ["KEY=VALUE"]),
        ("run demo --out mine", {"mine/thesis.tex": "x"}, ["did not write"]),
        ("run value --data d", {"d/notes.txt": ""}, ["prices"]),
        ("run value --data d", {"d/prices.csv": "date,ticker\n2020-03-02,A\n"}, ["prices.csv", "adj_close"]),
        ("run value --data d", {"d/prices.csv": PRICES + "2020-03-04,A,0\n"}, ["prices.csv", "2020-03-04"]),
        ("run value --data d", {"d/prices.csv": PRICES + "2020-03-03,A,3\n"}, ["prices.csv", "2020-03-03"]),
        ("run momentum --data d", {"d/prices.csv": PRICES}, ["Too little history"]),
        ("run cluster_forest --data d", {"d/prices.csv": PRICES}, ["Too little history"]),
        ("sweep demo", {}, ["Nothing varies"]),
        ("regimes gone.csv", {}, ["gone.csv"]),
        ("regimes --start yesterday", {}, ["start", "'yesterday'"]),
        ("comovement p.csv", {"p.csv": PRICES}, ["from 3"]),
        ("compare a b", {}, ["backtester run"]),
        ("new 1st", {}, ["'1st'"]),
    ],
)
def test_bad_input_gives_exit_2_one_message_and_no_output(cli, arguments, files, words):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    code, output, errors = cli(*arguments.split())
    assert (code, output, errors.count("\n")) == (2, "", 1)
    assert all(word in errors for word in words), errors
    assert not Path("reports").exists()


def test_help_imports_nothing_heavy():
    script = "import sys, backtester.cli; print(*{'pandas', 'numpy', 'sklearn', 'pydantic'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"
