from datetime import date

import pandas as pd
import pytest
from sources.invented import DATES_HEADER, LISTINGS_HEADER

from backtester.sources.membership.members import Succession, known_successions, members_of, membership_table
from backtester.sources.membership.spells import match, parse_listings, parse_spells


def members(spells, listings, successions=()):
    """Rows are parted by spaces; a listing is symbol, CIK, name, added, removed, seen."""
    rows = [row.split(",") for row in listings.split()]
    listed = "\n".join(",".join([*row[:3], "energy", *row[3:]]) for row in rows)
    dates = DATES_HEADER + "\n".join(spells.split())
    return members_of(
        match(parse_spells(dates.encode()), parse_listings((LISTINGS_HEADER + listed).encode())),
        list(successions),
    )


def described(members):
    ciks = {member.ticker: member.ciks for member in members}
    spells = membership_table(members).itertuples(index=False)
    return [(ticker, ciks[ticker], str(start), end and str(end)) for ticker, start, end in spells]


def test_a_renamed_company_is_one_ticker():
    found = members(
        "FB,2013-12-23,2022-06-09 META,2022-06-09,",
        "FB,1,Face,2013-12-23,2022-06-08*,2013-12-20 META,1,Meta,2013-12-23,,2022-06-08",
    )
    assert described(found) == [("META", [1], "2013-12-23", None)]


def test_a_reused_symbol_is_two():
    found = members(
        "X,2008-01-02,2013-10-29 X,2024-09-23,",
        "X,1,First,2008-01-02,2013-10-29,2008-01-02 X,2,Second,2024-09-23,,2024-09-21",
    )
    assert described(found) == [("X", [2], "2024-09-23", None), ("X~2013", [1], "2008-01-02", "2013-10-29")]


def test_a_symbol_that_changes_hands_overnight_is_two_and_a_wrong_date_added_is_ignored():
    found = members(
        "I,2010-11-17, T,2020-03-03, D,2008-01-02,",
        "I,2,New,2020-03-03,,2010-12-07 T,1,Old,2010-11-17,,2020-03-03 D,3,Same,2016-11-30,,2008-01-02",
    )
    assert described(found) == [
        ("D", [3], "2008-01-02", None),
        ("I", [2], "2020-03-03", None),
        ("T", [1], "2010-11-17", None),
    ]


def test_a_reorganised_company_joins_its_ciks():
    found = members(
        "P,2008-01-02,2018-10-31 L,2018-11-06,",
        "P,1,Old,2008-01-02,2018-11-01,2008-01-02 L,2,New,2008-01-02,,2018-11-01",
        [Succession(2, 1)],
    )
    assert described(found) == [("L", [1, 2], "2008-01-02", None)]


def test_symbols_spelt_differently_are_matched_by_when_they_joined_and_left():
    found = members(
        "FNMA,2008-01-02,2010-09-11 FMCC,2008-01-02,2010-09-11 BRIEF,2010-09-01,2010-09-12",
        "FRE,1,Freddie,2008-01-02,2010-09-12,2008-01-02 FNM,2,Fannie,2008-01-02,2010-09-12,2008-01-02",
    )
    assert {member.ticker: member.ciks for member in found} == {"BRIEF": [], "FMCC": [1], "FNMA": [2]}


def test_share_classes_share_a_cik_and_a_company_listed_under_its_buyers_does_not():
    found = members(
        "G,2008-01-02, GC,2014-04-03, M,2008-01-02, S,2008-01-02,2009-11-04",
        "G,1,Goo(Class-A),2008-01-02,,2008-01-02 GC,1,Goo(Class-C),2014-04-03,,2014-04-03 "
        "M,2,Buyer,2008-01-02,,2008-01-02 S,2,Bought,2008-01-02,2009-11-03,2008-01-02",
    )
    assert {member.ticker: member.ciks for member in found} == {"G": [1], "GC": [1], "M": [2], "S": []}


def test_changes_after_the_lagging_list_ends_come_from_the_other():
    found = members(
        "GONE,2020-01-02, OLD,2025-07-09,",
        "GONE,1,Gone,2020-01-02,2026-02-02,2020-01-02 JOIN,2,Joiner,2026-02-02,,2026-02-03 "
        "OLD,3,Old,2025-07-09,2026-03-02*,2025-07-09 NEW,3,New,2025-07-09,,2026-03-02",
    )
    assert described(found) == [
        ("GONE", [1], "2020-01-02", "2026-02-02"),
        ("JOIN", [2], "2026-02-02", None),
        ("NEW", [3], "2025-07-09", None),
    ]


@pytest.mark.real_data
def test_the_recorded_lists_give_a_whole_index_with_the_references_ciks(shared):
    folder = shared / "recordings" / "membership"
    spells = parse_spells((folder / "sp500_ticker_start_end.csv").read_bytes())
    spells = match(spells, parse_listings((folder / "components_history.csv").read_bytes()))
    found = members_of([spell for spell in spells if spell.end > date(2007, 1, 1)], known_successions())
    table = membership_table(found).fillna({"end": date.max})
    for day in pd.date_range("2008", "2026-09", freq="QS").date:
        assert 494 <= ((table["start"] <= day) & (day < table["end"])).sum() <= 506

    ciks = {member.ticker: member.ciks for member in found}
    reference = pd.read_csv(shared / "sp500" / "companies.csv").dropna(subset="cik")
    reference = reference[reference["ticker"] != "CLF"]  # it has the list's slip
    assert (ciks["CLF"], ciks["ASH"], ciks["ICE"]) == ([764065], [1305014, 1674862], [1174746, 1571949])
    assert not {"FB", "KORS"} & set(ciks)
    assert (ciks["DELL~2013"], ciks["DELL"], ciks["GOOGL"]) == ([826083], [1571996], [1288776, 1652044])
    assert [row.ticker for row in reference.itertuples() if row.cik not in (ciks.get(row.ticker) or [row.cik])] == []
