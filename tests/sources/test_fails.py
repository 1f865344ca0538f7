import numpy as np
import pandas as pd
import pytest
from sources.archives import FAILS_PAGE, fails_file_routes, fails_routes, member
from sources.loopback import Reply, Services

from backtester.sources import fails
from backtester.sources.edgar.client import sec_client
from backtester.sources.fails.files import FIRST_MONTH
from backtester.sources.fails.splits import splits_in
from backtester.sources.store import Store, now

DAYS = pd.bdate_range("2019-09-03", "2019-11-27", name="date", unit="ns")
CLOSES = pd.Series(120 + np.arange(len(DAYS)) / 10, DAYS).round(2)
OLD = member("OLD", ("OLD", "2010-01-04", "2019-11-01"))
FILE = "/sec/files/data/fails-deliver-data/cnsfails201910a.zip"


@pytest.fixture
def store(out):
    return Store(out, "test", now())


def update(store):
    return fails.update(sec_client("me@example.com"), store, FIRST_MONTH)


def history(services, store, routes, calendar=DAYS):
    services.routes |= routes
    update(store)
    return fails.histories(store, [OLD], calendar)["OLD"]


def test_a_second_run_asks_only_for_the_page(services, store, a_week_passes):
    assert history(services, store, fails_routes({"OLD": CLOSES[::3]}))["raw_close"].equals(CLOSES[::3])
    a_week_passes()
    services.requests.clear()
    update(store)
    assert [request.path for request in services.requests] == [FAILS_PAGE]


def test_links_may_move_but_the_contact_stays_with_the_sec(services, store):
    routes, elsewhere = fails_routes({"OLD": CLOSES}), Services()
    elsewhere.routes["/file"] = routes[FILE]
    services.routes[FAILS_PAGE] = (
        f'<a href="https://www.sec.gov/moved/cnsfails201910a_0.zip"><a href="{elsewhere.address}/cnsfails201910b.zip">'
    )
    redirect = Reply(status=302, headers=(("Location", f"{elsewhere.address}/file"),))
    services.routes["/sec/moved/cnsfails201910a_0.zip"] = redirect
    outcome = update(store)
    elsewhere.shutdown()
    elsewhere.server_close()
    assert (outcome.fetched, outcome.failed) == (["201910a"], {})
    assert ["@" in request.headers["User-Agent"] for request in elsewhere.requests] == [False]
    assert all("@" in request.headers["User-Agent"] for request in services.requests)


def test_rows_as_the_sec_writes_them(services, store):
    rows = [
        "20191007|111111111|OLD|5|NEW CUSIP|0.01",
        "20191008|111111111|OLD|5|SOCI\xc9T\xc9|20.00",  # the market is shut on the 7th, here
        "20191009|111111111|OLD|5|NO PRICE|.",
        "20191010|111111111|OLD|5|A|B\0|21.00\r",
        "20191011|111111111|OLD|5|PLACEHOLDER|1.00",
        "20191015|111111111|OLDQ|5|AFTER COLUMBUS DAY|22.00",
        "20191016|111111111|OLDQ|5|DELISTED|22.00",
        "20191125|999999999|OLD|5|NEXT OWNER|22.50",
    ]
    routes = fails_file_routes({"201910a": "\n".join(rows).encode("latin-1")})
    closes = history(services, store, routes, DAYS.drop("2019-10-07"))["raw_close"]
    assert {day.day: close for day, close in closes.items()} == {4: 20, 9: 21, 14: 22}


@pytest.mark.parametrize(("ratio", "cusip"), [(2, "1"), (10, "1"), (0.125, "2"), (1, "2")])
def test_a_split_or_a_new_cusip_is_no_return(services, store, ratio, cusip):
    quotes = pd.DataFrame({"raw_close": CLOSES, "cusip": "111111111"})
    quotes.loc["2019-10-15":] = quotes.assign(raw_close=CLOSES / ratio, cusip=f"11111111{cusip}")["2019-10-15":]
    found = history(services, store, fails_routes({"OLD": quotes[::2]}))
    assert found["adj_close"].tolist() == pytest.approx((CLOSES[::2] / ratio).tolist(), abs=0.01)


def ratios(prices, counts=(), step="B"):
    rows = pd.DataFrame({"price": prices, "cusip": "1"}, pd.date_range("2019-10-01", periods=len(prices), freq=step))
    filed = pd.Series(counts, pd.to_datetime(["2019-08-01", "2020-02-01"][: len(counts)]), dtype=float)
    return set(splits_in(rows, lambda: filed)) - {1}


@pytest.mark.parametrize("prices", [[16, 16, 8, 8.1], [100, 99, 50], [100, 90, 45, 52, 41], [2, 2, 6, 6.1]])
def test_a_crash_or_a_squeeze_is_no_split(prices):
    assert ratios(prices) == set()


def test_a_decline_across_a_long_gap_is_no_split():
    assert ratios([100, 101, 50, 51], step="120D") == set()


def test_filed_share_counts_outrank_the_look_of_the_prices():
    assert ratios([100, 101, 50, 51], counts=[7e8, 7e8]) == set()
    assert ratios([100, 90, 48, 56, 41], counts=[7e8, 13.9e8]) == {2}


def test_a_calm_fall_of_a_third_is_no_split_without_the_share_counts():
    assert not ratios([330, 331, 329, 330, 221, 220, 222, 221])


def test_the_counts_show_a_small_split_and_a_failing_company_s_crash_stands():
    assert ratios([100, 101, 80.5, 81], counts=[8e8, 10e8]) == {1.25}
    assert ratios([100, 101, 67, 68], counts=[8e8, 12e8]) == {1.5}
    assert not ratios([100, 101, 51, 52], counts=[7e8, 13.3e8])  # it sold new shares
    assert not ratios([100, 101, 51, 52], counts=[7e8])  # it never filed again
