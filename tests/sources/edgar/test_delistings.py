import gzip
import json
from datetime import date

import pandas as pd
import pytest
from sources.invented import DAYS, walk

from backtester.data.checks.delistings import delisting_faults
from backtester.sources.edgar import delistings
from backtester.sources.edgar.client import sec_client
from backtester.sources.membership.members import Member
from backtester.sources.membership.spells import OPEN, Spell
from backtester.sources.store import Store, last_close

FIRST_PAGE = "/edgar/submissions/CIK0000000007.json"
LAST, NEXT = "2020-05-29", pd.Timestamp("2020-06-01")
MERGER = "2.01,3.01,5.01,9.01"


def page(*filings):
    """Each is a day and its items, filed that day on an 8-K."""
    days, items = [day for day, _ in filings], [items for _, items in filings]
    return {"form": ["8-K"] * len(days), "filingDate": days, "reportDate": [""] * len(days), "items": items}


def submissions(recent, **older):
    return {"filings": {"recent": recent, "files": [{"name": name, "filingTo": to} for name, to in older.items()]}}


@pytest.fixture
def build(services, out):
    def run(document, last=LAST, left=date(2020, 6, 1)):
        services.routes[FIRST_PAGE] = document
        members = [Member("GONE", "", "", ((7, None),), (Spell("GONE", date(2010, 1, 1), left),))]
        store = Store(out, "fetch sp500", last_close())
        outcome = store.update("8-K", delistings.downloads(sec_client("a@example.com"), store, members))
        closes = pd.DataFrame({"GONE": walk(0)[:last], "LIVE": walk(1)}).rename_axis(index="date", columns="ticker")
        table = delistings.delistings_table(store, members, closes.stack().rename("adj_close").reset_index())
        assert not list(delisting_faults(table, closes))
        return table.to_numpy().tolist(), outcome

    return run


@pytest.mark.parametrize(
    ("filings", "gain"),
    [
        ([("2020-06-01", MERGER)], 0),
        ([("2020-05-29", "2.01,5.01"), ("2020-06-02", "3.01")], 0),
        ([("2020-06-28", "1.03")], -1),
        ([("2020-04-29", "1.03,9.01")], -1),
        ([("2020-05-20", "1.03"), ("2020-06-01", MERGER)], -1),
        ([("2019-09-02", "1.03"), ("2020-06-01", MERGER)], 0),
        ([("2020-06-29", "1.03")], None),
        ([("2020-06-01", "3.01")], None),
        ([("2020-01-02", MERGER)], None),
        ([], None),
    ],
)
def test_the_items_near_the_last_price_say_what_holders_got(build, filings, gain):
    assert build(submissions(page(*filings)))[0] == ([] if gain is None else [["GONE", NEXT, gain]])


@pytest.mark.parametrize(("filed", "last"), [(LAST, DAYS[-1]), ("2021-06-21", DAYS[-1]), ("2021-06-21", DAYS[-4])])
def test_a_company_that_may_trade_on_through_its_bankruptcy_gets_no_row(build, filed, last):
    assert build(submissions(page((filed, "1.03"))), last=last)[0] == []


def test_only_the_older_pages_that_can_matter_are_read(build, services):
    services.routes["/edgar/submissions/near"] = page((LAST, "1.03"))
    assert build(submissions(page(), near="2020-12-31", far="2012-01-01"))[0] == [["GONE", NEXT, -1]]
    assert len(services.requests) == 2


def test_a_missing_older_page_is_asked_for_again(build, services):
    document = submissions(page(), near="2020-12-31")
    assert list(build(document)[1].failed) == ["GONE"]
    services.routes["/edgar/submissions/near"] = page((LAST, MERGER))
    assert build(document)[0] == [["GONE", NEXT, 0]]


def test_a_current_member_is_not_asked_about(build, services):
    assert build(submissions(page((LAST, "1.03"))), left=OPEN)[0] == []
    assert not services.requests


@pytest.mark.real_data
def test_apples_notices_of_delisted_bonds_end_nothing(build, shared):
    document = json.loads(gzip.decompress((shared / "recordings/edgar/submissions/CIK0000320193.json.gz").read_bytes()))
    rows, outcome = build(document, last="2019-03-14")
    assert (rows, outcome.fetched) == ([], ["GONE"])
