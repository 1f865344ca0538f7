import hashlib

import numpy as np
import pandas as pd
import pytest
from sources.archives import WIKI, member, wiki_csv, wiki_routes, zipped
from sources.loopback import Reply

from backtester.errors import InputError
from backtester.sources import resumable, web, wiki
from backtester.sources.membership import lists
from backtester.sources.store import Store, now
from backtester.sources.wiki import archive

DAYS = pd.bdate_range("2014-01-01", "2016-12-30", name="date", unit="ns")
CLOSES = pd.Series(50 + np.arange(len(DAYS)) / 100, DAYS).round(2)
OLD = member("OLD", ("OLD", "2010-01-04", "2015-07-01"))
ZIP = wiki_routes({"OLD": CLOSES, "OTHER": CLOSES})[WIKI]


@pytest.fixture
def store(out, monkeypatch):
    monkeypatch.setattr(resumable, "CHUNK_BYTES", 100)
    return Store(out, "test", now())


def update(store, own_copy=None):
    return wiki.update(web.Client(), store, [OLD], own_copy)


def closes(store):
    return wiki.histories(store, [OLD], DAYS)["OLD"]["raw_close"].tolist()


def histories(services, store, prices, *members):
    services.routes |= wiki_routes(prices)
    wiki.update(web.Client(), store, list(members))
    return wiki.histories(store, list(members), DAYS)


def ranged(request):
    start = int(request.headers.get("Range", "bytes=0-")[6:-1])
    return Reply(ZIP[start:], 206, headers=(("Content-Range", f"bytes {start}-{len(ZIP) - 1}/{len(ZIP)}"),))


def test_only_those_who_were_ever_members_are_kept_and_nothing_is_downloaded_twice(services, store, a_week_passes):
    store.write(lists.DATES_FILE, b"ticker,start_date,end_date\nEARLY,1996-01-02,2003-01-02\n")
    header = "symbol,cik,name,sector,date_added,date_removed,created_at"
    store.write(lists.LISTINGS_FILE, f"{header}\nX,1,X,energy,2007-03-05,,2007-03-05\n".encode())
    services.routes |= wiki_routes(dict.fromkeys(["OLD", "EARLY", "OTHER"], CLOSES))
    assert wiki.bytes_due(store) > 0
    update(store)
    a_week_passes()
    update(store)
    assert (len(services.requests), wiki.bytes_due(store)) == (1, 0)
    assert {path.stem for path in store.folder.rglob("*.parquet")} == {"prices-OLD", "prices-EARLY"}
    assert not list(store.folder.glob("*.download"))


@pytest.mark.parametrize("later", [ranged, ZIP], ids=["ranges", "no ranges"])
def test_a_broken_download_resumes_in_the_next_run_through_a_redirect(services, store, later):
    services.routes[WIKI] = Reply(status=302, headers=(("Location", "/bucket"),))
    services.routes["/bucket"] = Reply(ZIP, truncated=True)
    assert update(store).failed
    services.routes["/bucket"] = later
    assert update(store).fetched
    assert int(services.requests[-1].headers["Range"][6:-1]) > len(ZIP) / 3
    assert closes(store) == CLOSES.tolist()


def test_the_mirror_must_match_its_pin(services, store, monkeypatch):
    monkeypatch.delenv("BACKTESTER_WIKI_URL")
    monkeypatch.setitem(web.ADDRESSES, "wiki", f"{services.address}/wiki")
    services.routes[WIKI] = ZIP
    assert "pinned hash" in str(update(store))
    assert not archive.is_stored(store)
    monkeypatch.setattr(archive, "MIRROR_SHA256", hashlib.sha256(ZIP).hexdigest())
    assert update(store).fetched


@pytest.mark.parametrize("path", ["/mine/table.zip", "/mine/table", "/mine/get?key=1"])
def test_another_address_may_be_the_files_own(services, store, monkeypatch, path):
    monkeypatch.setenv("BACKTESTER_WIKI_URL", services.address + path)
    services.routes[path.partition("?")[0]] = ZIP
    update(store)
    assert closes(store) == CLOSES.tolist()


@pytest.mark.parametrize("form", [str.encode, lambda text: text.encode("utf-8-sig"), lambda text: zipped("a", text)])
def test_an_own_copy_needs_no_download_and_a_bad_one_loses_nothing(services, store, tmp_path, form):
    copy = tmp_path / "copy"
    copy.write_bytes(form(wiki_csv({"OLD": CLOSES[::-1]})))
    update(store, copy)
    for content in (b"", b"a,b\n1,2\n", ZIP[:500]):
        copy.write_bytes(content)
        with pytest.raises(InputError, match="not a whole WIKI table"):
            update(store, copy)
    copy.write_text(wiki_csv({"OLD": CLOSES[:5]}))
    update(store, copy)
    assert closes(store) == CLOSES.tolist()
    assert not services.requests


@pytest.mark.parametrize("first", ["2015-06-15", "2016-01-04"])
def test_a_later_owners_prices_are_not_the_members(services, store, first):
    assert histories(services, store, {"OLD": CLOSES[first:]}, OLD) == {}


def test_a_symbol_that_two_members_held_is_the_later_ones(services, store):
    later = member("NEW", ("OLD", "2015-07-01", None))
    assert list(histories(services, store, {"OLD": CLOSES}, OLD, later)) == ["NEW"]


@pytest.mark.parametrize("padding", [0.0, np.nan])
def test_a_history_ends_at_the_death(services, store, padding):
    quotes = pd.DataFrame({"raw_close": CLOSES, "volume": 1e6})
    quotes.loc["2015-07-01":"2016-03-01"] = [CLOSES["2015-06-30"] + padding, 0]
    assert histories(services, store, {"OLD": quotes}, OLD)["OLD"].index[-1] == pd.Timestamp("2015-06-30")


def test_a_renamed_members_symbols_join_without_a_jump(services, store):
    renamed = member("B.B", ("A", "2010-01-04", "2016-01-04"), ("B.B", "2016-01-04", None))
    prices = {"A": pd.DataFrame({"raw_close": CLOSES, "adj_close": CLOSES / 2})[:"2015"], "B.B": CLOSES["2016":]}
    joined = histories(services, store, prices, renamed)["B.B"]
    assert joined["adj_close"].tolist() == pytest.approx((CLOSES / 2).tolist())
