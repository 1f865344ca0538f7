"""Outages, blocks, quotas, kills and bad input, through the real clients."""

import os

import pandas as pd
import pytest
from sources import invented
from sources.archives import zipped
from sources.invented import DAYS, DEATH, TOKEN, chart, small_index, walk
from sources.killing import fetch_until
from sources.loopback import (
    DATES,
    LISTINGS,
    UNKNOWN_SYMBOL,
    Reply,
    chart_path,
    facts_path,
    tiingo_path,
)
from sources.results import contents, outcome
from typer.testing import CliRunner

from backtester.cli.fetch import app
from backtester.data.dataset import Dataset
from backtester.errors import InputError
from backtester.sources import fetch_sp500
from backtester.sources.assembly import KIND
from backtester.sources.store import Store, now


@pytest.mark.parametrize("fault", [Reply(UNKNOWN_SYMBOL, 500), Reply(), Reply(chart(walk(3)), truncated=True)])
def test_an_outage_is_not_stored_as_a_delisting(fetch, services, fault):
    services.routes |= {chart_path("NEW-B"): fault, chart_path("DEAD"): fault}
    fetched = fetch()
    assert fetched.coverage.loc[2021, ["members", "priced"]].tolist() == [3, 2]
    assert not fetched.complete
    assert "failed: DEAD [" in str(fetched) and "NEW.B [" in str(fetched)

    services.routes |= {chart_path("NEW-B"): chart(walk(3)), chart_path("DEAD"): chart(walk(4))}
    fetched = fetch()
    assert outcome(fetched, "Yahoo").fetched == ["DEAD", "NEW.B"]
    assert fetched.complete and fetched.unpriced == []


def test_a_whole_reply_without_prices_is_no_outage(fetch, services):
    nothing = chart(walk(4))
    nothing["chart"]["result"][0]["indicators"] = {"quote": [{}]}
    services.routes[chart_path("DEAD")] = nothing
    assert outcome(fetch(), "Yahoo").absent == ["DEAD"]


@pytest.mark.parametrize("status", [403, 429])
def test_a_block_stops_that_service_at_once_and_the_next_run_carries_on(fetch, services, out, status):
    services.routes |= {facts_path(3): Reply(status=status), chart_path("SPIN"): Reply(status=status)}
    result = CliRunner().invoke(app, ["sp500", "--out", str(out), "--jobs", "1"])
    assert result.exit_code == 1
    assert "wait ten minutes" in result.output
    assert [request.path for request in services.asked("/edgar")] == [facts_path(4), facts_path(3)]
    assert not services.asked(chart_path("SPLT"))

    services.routes |= small_index()
    fetched = fetch()
    assert outcome(fetched, "SEC EDGAR").fetched == ["NEW.B", "SPIN", "SPLT"]
    assert outcome(fetched, "Yahoo").fetched == ["SPIN", "SPLT"]


def test_a_failed_update_loses_nothing(fetch, services, out, a_week_passes):
    fetch(tiingo_token=TOKEN)
    before = contents(out)
    a_week_passes()
    services.routes |= {path: Reply(status=500) for path in small_index()} | {
        DATES: invented.DATES_HEADER + "SPLT,2010-01-04,\n",
        LISTINGS: Reply(),
        facts_path(1): invented.facts_document([invented.fact("Assets", 1, "2021-03-31", "2021-04-20")]),
        facts_path(2): Reply(invented.steady_filer(), truncated=True),
        facts_path(3): {},
    }
    assert not fetch(tiingo_token=TOKEN).complete
    assert contents(out) == before


def test_a_damaged_zip_costs_only_its_download(fetch, services):
    for path in [*invented.factor_routes(), *(path for path in services.routes if "cnsfails" in path)]:
        content = bytearray(zipped("a.csv", "some text"))
        content[35] = 0xFF  # the first compressed byte, now of no kind of block
        services.routes[path] = bytes(content)
    fetched = fetch()
    for service, count in [("Factors", 2), ("SEC fails-to-deliver", 1)]:
        assert list(outcome(fetched, service).failed.values()) == ["an empty or unreadable reply"] * count


def test_a_damaged_stored_filing_is_named(fetch, out):
    Store(out, KIND, now()).write(file := "edgar/CIK0000000001.json.gz", b"damaged")
    os.utime(out / ".downloads" / file, (0, 0))
    with pytest.raises(InputError, match=r"CIK0000000001.*Delete it"):
        fetch()


def test_half_an_update_does_not_look_like_half_the_index_dying(fetch, services, out, a_week_passes):
    services.routes |= {chart_path(s): chart(walk(n)[:-5]) for n, s in enumerate(["SPLT", "SPIN", "NEW-B"], 1)}
    fetch()
    a_week_passes()
    services.routes |= {chart_path("NEW-B"): chart(walk(3)), chart_path("SPIN"): Reply(status=429)}
    assert fetch().honest_start == pd.Timestamp(DEATH)
    assert Dataset.read(out).adj_close.index[-1] == DAYS[-6]


@pytest.mark.parametrize(
    ("refusal", "said"),
    [
        (Reply({"detail": f"Error: {TOKEN} has run over its hourly allocation"}), "quota is spent"),
        (Reply("You have run over your 500 symbol look up for this month."), "quota is spent"),
        (Reply({"detail": f"Invalid token {TOKEN}"}, 401), "rejected the token"),
    ],
)
def test_tiingos_refusal_is_not_taken_for_data_or_for_absence(fetch, services, caplog, refusal, said):
    caplog.set_level("DEBUG", "urllib3")
    services.fail_once(tiingo_path("DEAD"), refusal)
    fetched = fetch(tiingo_token=TOKEN)
    assert fetched.unpriced == ["DEAD"]
    assert said in str(fetched)
    assert TOKEN not in str(fetched) + caplog.text
    assert fetch(tiingo_token=TOKEN).unpriced == []


def test_tiingos_hourly_quota_holds_across_runs(fetch, services):
    services.routes[tiingo_path("SPIN")] = invented.tiingo_bars(walk(2))
    del services.routes[chart_path("SPIN")]
    assert outcome(fetch(tiingo_token=TOKEN, tiingo_per_hour=1), "Tiingo").waiting == ["DEAD"]
    assert fetch(tiingo_token=TOKEN, tiingo_per_hour=1).complete
    assert not services.asked("/tiingo")


def test_a_killed_run_resumes(fetch, services, out, tmp_path):
    fetch_until(services, chart_path("SPIN"), out)
    assert not (out / "prices.parquet").exists()

    fetch()
    assert {r.path for r in services.requests if r.path in small_index()} == {
        chart_path("SPIN"),
        chart_path("SPLT"),
        *invented.factor_routes(),
    }
    fetch_sp500(tmp_path / "unbroken", start="2019-01-01", jobs=1)
    assert contents(out) == contents(tmp_path / "unbroken")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"contact": "nobody"}, "--contact"),
        ({"start": "last year"}, "start must be"),
        ({"start": "2999-01-01"}, "start must be"),
        ({"tiingo_token": f"{TOKEN}\nx"}, "TIINGO_API_KEY"),
        ({"jobs": 0}, "jobs"),
    ],
)
def test_bad_input_is_refused_before_any_request(fetch, services, out, options, said):
    with pytest.raises(InputError, match=said) as error:
        fetch(**options)
    assert TOKEN not in str(error.value)
    assert not services.requests and not out.exists()


def test_someone_elses_folder_is_left_alone(fetch, out):
    out.mkdir(parents=True)
    (out / "prices.csv").write_text("mine")
    with pytest.raises(InputError, match="did not write"):
        fetch()


def test_without_the_lists_there_is_one_message(fetch, services):
    services.routes[DATES] = Reply(status=500)
    with pytest.raises(InputError, match=r"(?s)membership lists.*HTTP 500"):
        fetch()
