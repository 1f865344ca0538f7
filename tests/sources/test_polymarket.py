import json

import pandas as pd
import pytest
from sources.loopback import Reply
from typer.testing import CliRunner

from backtester.cli.fetch import app
from backtester.errors import InputError
from backtester.sources import fetch_polymarket

LISTING, BOOK, DATA = "/gamma/markets/keyset", "/clob/prices-history", "/polymarket_data/v2/prices-history"
MIDNIGHT, DAY = 1_700_006_400, 86_400  # the start of 2023-11-15


def market(number, volume, **more):
    tokens = json.dumps([f"yes{number}", f"no{number}"])
    row = {"id": str(number), "question": f"Question {number}?", "outcomes": '["Yes", "No"]'}
    return row | {"clobTokenIds": tokens, "volumeNum": volume} | more


def listing(request):
    if request.query["closed"] == "true":
        return {"markets": [market(3, 70, closed=True, closedTime="2023-11-17 23:20:15+00")]}
    if request.query.get("after_cursor") == "second":
        return {
            "markets": [
                market(2, 50, outcomes='["Up", "Down"]', version="v2", positionIds=["up2"]),
                market(4, None),
            ]
        }
    return {"markets": [market(1, 90), market(5, 80, clobTokenIds=None)], "next_cursor": "second"}


@pytest.fixture(autouse=True)
def polymarket(services):
    points = [(MIDNIGHT + 22, 0.4), (MIDNIGHT + DAY + 5, 0.5), (MIDNIGHT + DAY + 22, 0.6)]
    services.routes |= {LISTING: listing, BOOK: {"history": [{"t": t, "p": p} for t, p in points]}}


def test_the_most_traded_markets_become_daily_closes_and_titles(services, out):
    result = CliRunner().invoke(app, ["polymarket", "--out", str(out), "--count", "3"])
    assert result.exit_code == 0 and "backtester comovement" in result.output
    assert pd.read_csv(out / "titles.csv").to_numpy().tolist() == [
        [1, "Question 1?"],
        [3, "Question 3?"],
        [2, "Question 2? (Up)"],
    ]
    assert (out / "closes.csv").read_text().startswith("date,market,close\n2023-11-14,1,0.4\n2023-11-15,1,0.6\n")
    assert [request.query["market"] for request in services.asked(BOOK)] == ["yes1", "yes3", "up2"]


def test_a_tag_is_looked_up_by_name(services, out):
    services.routes["/gamma/tags/slug/us-politics"] = {"id": "2"}
    fetch_polymarket(out, count=1, tag="US Politics", status="open")
    assert [(r.query["tag_id"], r.query["closed"]) for r in services.asked(LISTING)] == [("2", "false")]


@pytest.mark.parametrize("old_route", [Reply(status=410), Reply(status=500), {"history": []}])
def test_the_newer_route_stands_in_page_by_page(services, out, old_route):
    def history(request):
        time, price, cursor = (MIDNIGHT + DAY * 1.5, 1, None) if "cursor" in request.query else (MIDNIGHT, 0.3, "more")
        return {"data": [{"timestamp": time, "price": price}], "pagination": {"next_cursor": cursor}}

    services.routes |= {BOOK: old_route, DATA: history}
    closes = fetch_polymarket(out, count=1).closes
    assert closes.astype(str).to_numpy().tolist() == [["2023-11-14", "1", "0.3"], ["2023-11-16", "1", "1.0"]]


def test_an_update_skips_settled_markets_and_survives_failures(services, out, a_week_passes):
    before = fetch_polymarket(out, count=2).closes
    a_week_passes()
    services.routes[BOOK] = Reply(status=500)
    fetched = fetch_polymarket(out, count=2)
    assert list(fetched.outcome.failed) == ["1"] and not fetched.complete
    pd.testing.assert_frame_equal(fetched.closes, before)


def test_a_cursor_that_repeats_ends_the_listing(services, out):
    services.routes[LISTING] = {"markets": [market(1, 9)], "next_cursor": "again"}
    assert len(fetch_polymarket(out, status="open").titles) == 1


@pytest.mark.parametrize(
    ("options", "routes", "said"),
    [
        ({"count": 0}, {}, "count"),
        ({"status": "shut"}, {}, "all, open, closed"),
        ({"tag": "nothing"}, {}, "no tag 'nothing'"),
        ({}, {LISTING: Reply(status=403)}, "HTTP 403"),
        ({}, {LISTING: {"markets": []}}, "no such markets"),
        ({}, {BOOK: Reply()}, "Got no prices"),
    ],
)
def test_what_cannot_be_fetched_is_one_message(services, out, options, routes, said):
    services.routes |= routes
    with pytest.raises(InputError, match=said):
        fetch_polymarket(out, **options)
    assert not (out / "closes.csv").exists()


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("route", "file", "days", "last"),
    [(BOOK, "clob_prices_history_daily", 15, 0.785), (DATA, "data_v2_prices_history", 1, 0.5)],
)
def test_the_recordings_replayed(services, shared, out, monkeypatch, route, file, days, last):
    def recorded(name):
        return json.loads((shared / "recordings" / "polymarket" / f"{name}.json").read_text("utf-8"))

    monkeypatch.setattr("backtester.sources.polymarket.now", lambda: pd.Timestamp("2027-01-01", tz="UTC"))
    page = recorded("gamma_markets_keyset_abridged")
    page["markets"] += [recorded(f"gamma_market_{kind}") for kind in ("open", "closed", "closed_legacy")]
    services.routes |= {LISTING: page, BOOK: Reply(status=404)} | {route: recorded(file)}
    fetched = fetch_polymarket(out)
    assert fetched.titles["title"][0].startswith("Will the Fed")
    assert fetched.closes.groupby("market")["close"].agg(["size", "last"]).to_numpy().tolist() == [[days, last]] * 5
