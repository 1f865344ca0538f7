import gzip
import json
from datetime import date

import pandas as pd
import pytest
from sources.invented import fact, facts_document, steady_filer, walk

from backtester.data.dataset import Dataset
from backtester.errors import InputError
from backtester.sources import read_company_facts
from backtester.sources.edgar.company_facts import FactsFile, read_companies, read_company

CASH_FLOW = "NetCashProvidedByUsedInOperatingActivities"
CONTRACTS = "RevenueFromContractWithCustomerExcludingAssessedTax"
COVER = "EntityCommonStockSharesOutstanding"
ENDS = ["2020-03-31", "2020-06-30", "2020-09-30", "2020-12-31"]
FILED = ["2020-05-01", "2020-08-01", "2020-11-01", "2021-02-15"]


@pytest.fixture
def save(tmp_path):
    def write(facts, name="facts.json"):
        (tmp_path / name).write_text(json.dumps(facts_document(facts)))
        return tmp_path / name

    return write


@pytest.fixture
def read(save):
    return lambda facts: read_company_facts(save(facts))


def year_to_date(tag, values):
    return [fact(tag, v, end, filed, "2020-01-01") for v, end, filed in zip(values, ENDS, FILED, strict=True) if v]


def first_quarter(tag, value, filed=FILED[0], **more):
    return fact(tag, value, ENDS[0], filed, "2020-01-01", **more)


def known(rows, item, months=3):
    rows = rows[rows["months"] == months].dropna(subset=item)
    return [(f"{row.period_end:%F}", f"{row.filed:%F}", getattr(row, item)) for row in rows.itertuples()]


def test_year_to_date_is_not_taken_for_a_quarter(read):
    next_year = fact(CASH_FLOW, 12, "2021-03-31", "2021-05-01", "2021-01-01")
    rows = read([*year_to_date(CASH_FLOW, [10, 25, 45, 70]), next_year])
    assert rows["operating_cash_flow"].tolist() == [10, 15, 20, 25, 12]
    assert rows["operating_cash_flow"].tail(4).sum() == 72
    assert set(rows["months"]) == {3}


def test_without_nine_months_the_fourth_quarter_is_unknown_and_the_year_stands(read):
    rows = read(year_to_date(CASH_FLOW, [10, 25, None, 70]))
    assert [value for *_, value in known(rows, "operating_cash_flow")] == [10, 15]
    assert known(rows, "operating_cash_flow", months=12) == [(ENDS[3], FILED[3], 70)]


@pytest.mark.parametrize(("part", "total"), [("Revenues", CONTRACTS), (CONTRACTS, "Revenues")])
@pytest.mark.parametrize("step", [1, -1])
def test_of_two_revenue_tags_the_total_wins(read, part, total, step):
    assert read([first_quarter(part, 2), first_quarter(total, 20)][::step])["revenue"].tolist() == [20]


@pytest.mark.parametrize("total", ["Revenues", "SalesRevenueNet"])
def test_contract_revenue_before_rebates_gives_way_to_the_stated_total(read, total):
    assert read([first_quarter(total, 13), first_quarter(CONTRACTS, 20)])["revenue"].tolist() == [13]


def test_a_zero_in_a_note_is_not_the_revenue(read):
    assert known(read([first_quarter(CONTRACTS, 0), first_quarter("NetIncomeLoss", 5)]), "revenue") == []


def test_a_banks_revenue_is_net_of_the_interest_it_pays(read):
    figures = {"InterestIncomeExpenseNet": 60, "NoninterestIncome": 30, "Revenues": 120, CONTRACTS: 10}
    assert read([first_quarter(*figure) for figure in figures.items()])["revenue"].tolist() == [90]


def test_a_restatement_is_a_later_row_and_a_repeat_is_none(read):
    repeat, restated = first_quarter("Revenues", 10, "2020-07-01"), first_quarter("Revenues", 8, "2021-05-01")
    proxy = first_quarter("Revenues", 8000, "2021-06-01", form="DEF 14A")
    rows = read([restated, proxy, repeat, first_quarter("Revenues", 10)])
    assert known(rows, "revenue") == [(ENDS[0], FILED[0], 10), (ENDS[0], "2021-05-01", 8)]


def test_a_lesser_tag_in_a_later_note_restates_nothing(read):
    later = [first_quarter(CONTRACTS, 2, FILED[1]), fact("Revenues", 21, ENDS[1], FILED[1], "2020-04-01")]
    assert read([first_quarter("Revenues", 20), *later])["revenue"].tolist() == [20, 21]


def test_a_year_recast_for_a_spin_off_waits_for_nine_months_on_the_same_footing(read):
    year_before = [
        fact("Revenues", value, "2019-12-31", filed, "2019-01-01")
        for value, filed in [(400, "2020-02-15"), (320, FILED[3])]
    ]
    recast_nine_months = fact("Revenues", 240, ENDS[2], "2021-11-01", "2020-01-01")
    rows = read([*year_before, *year_to_date("Revenues", [100, 200, 300, 320]), recast_nine_months])
    assert known(rows, "revenue")[-1:] == [(ENDS[3], "2021-11-01", 80)]
    assert len(known(rows, "revenue")) == 4
    assert (ENDS[3], FILED[3], 320) in known(rows, "revenue", months=12)


def test_sixteen_week_quarters_count_and_trailing_years_do_not(read):
    rows = read(
        [
            fact("Revenues", 16, "2020-05-23", "2020-06-30", "2020-02-02"),
            fact("Revenues", 52, "2020-05-23", "2020-06-30", "2019-05-26"),
        ]
    )
    assert rows[["months", "revenue"]].to_numpy().tolist() == [[3, 16]]


def test_one_period_end_spelt_two_ways_is_one_period(read):
    rows = read([first_quarter("Revenues", 10), fact("Revenues", 9, "2020-03-28", "2021-05-01", "2020-01-01")])
    assert known(rows, "revenue") == [(ENDS[0], FILED[0], 10), (ENDS[0], "2021-05-01", 9)]


def test_balances_come_from_balance_sheets_and_liabilities_are_worked_out(read):
    sheet = {"Assets": 100, "StockholdersEquity": 30, "MinorityInterest": 5}
    notes = [fact("Assets", 7, "2020-04-20", FILED[0]), fact("Assets", 7, "2020-12-31", FILED[0])]
    rows = read([first_quarter("Revenues", 1), *notes, *(fact(*f, ENDS[0], FILED[0]) for f in sheet.items())])
    assert rows[["total_assets", "equity", "total_liabilities"]].to_numpy().tolist() == [[100, 30, 65]]


@pytest.mark.parametrize(
    ("cover", "basic", "diluted", "expected"),
    [
        (7e8, 7.1e8, 7.2e8, 7e8),
        (None, 7.1e8, 7.2e8, 7.1e8),
        (7e8, 710, 720, 7e8),
        (7e11, 7.1e8, 7.2e8, 7.1e8),
    ],
)
def test_a_share_count_is_the_covers_unless_it_is_missing_or_at_the_wrong_scale(read, cover, basic, diluted, expected):
    facts = [
        first_quarter("Revenues", 1),
        fact(COVER, cover, "2020-04-25", FILED[0]),
        first_quarter("WeightedAverageNumberOfSharesOutstandingBasic", basic),
        first_quarter("WeightedAverageNumberOfDilutedSharesOutstanding", diluted),
    ]
    assert known(read(facts), "shares") == [(ENDS[0], FILED[0], expected)]


def test_a_lone_share_count_a_thousand_times_the_last_is_dropped(read):
    covers = [fact(COVER, count, day, day) for count, day in zip([7e8, 7e11, 14e8], FILED, strict=False)]
    assert [count for *_, count in known(read(year_to_date("Revenues", [1, 2, 3, 4]) + covers), "shares")] == [
        7e8,
        14e8,
    ]


def test_basic_and_diluted_counts_cannot_vouch_for_each_others_scale(read):
    tags = ["WeightedAverageNumberOfSharesOutstandingBasic", "WeightedAverageNumberOfDilutedSharesOutstanding"]
    averages = [row for tag in tags for row in year_to_date(tag, [3e8, 3e11, 3e11, 3.1e8])]
    assert read(year_to_date("Revenues", [1, 2, 3, 4]) + averages)["shares"].dropna().tolist() == [3e8, 3.1e8]


def test_a_reorganised_company_joins_its_registrants_and_skips_the_shell(save):
    facts = year_to_date("Revenues", [10, 25, 45, 70])
    shell = fact("Assets", 5, ENDS[1], "2020-08-05")
    as_subsidiary = fact("Revenues", 1, "2021-03-31", "2021-05-01", "2021-01-01")
    old = save([*facts[:3], as_subsidiary], "old.json")
    new = save([shell, facts[3], fact("Assets", 9000, ENDS[3], FILED[3])], "new.json")
    rows = read_company([FactsFile(old), FactsFile(new)])
    assert rows["revenue"].tolist() == [10, 15, 20, 25]
    assert known(rows, "total_assets") == [(ENDS[3], FILED[3], 9000)]


def test_another_companys_past_under_the_same_cik_is_left_out(save):
    path = save([first_quarter("Revenues", 1), fact("Revenues", 30, ENDS[2], FILED[2], "2020-07-01")])
    assert read_company([FactsFile(path, since=date(2020, 10, 1))])["revenue"].tolist() == [30]


def test_gzip_and_workers_change_nothing(tmp_path):
    content = json.dumps(steady_filer()).encode()
    (tmp_path / "a.json").write_bytes(content)
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(content))
    packed, empty = read_companies([[FactsFile(tmp_path / "a.json.gz")], []], jobs=2)
    pd.testing.assert_frame_equal(packed, read_company_facts(tmp_path / "a.json"))
    assert len(packed) == 13
    assert empty.empty and empty.dtypes.equals(packed.dtypes)


@pytest.mark.parametrize("content", [None, b"", b'{"facts": {"us-g', b"[]", b'{"filings": {}}'])
def test_a_broken_file_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "broken.json").write_bytes(content)
    with pytest.raises(InputError, match=r"broken\.json"):
        read_company_facts(tmp_path / "broken.json")


@pytest.fixture(scope="module")
def recorded(shared):
    folder = shared / "recordings" / "edgar"
    index = pd.read_csv(folder / "index.csv").query("file.str.startswith('companyfacts')")
    tables = {row.ticker.replace("-", "."): read_company_facts(folder / row.file) for row in index.itertuples()}
    return pd.concat(tables, names=["ticker"]).reset_index("ticker").reset_index(drop=True)


@pytest.mark.real_data
@pytest.mark.parametrize("item", ["revenue", "net_income", "operating_cash_flow", "total_assets"])
def test_recorded_filings_agree_with_the_reference(recorded, shared, item):
    reference = pd.read_parquet(shared / "sp500" / "fundamentals.parquet").dropna(subset=item)
    reference = reference.astype({"period_end": "datetime64[ns]"}).sort_values("period_end")
    reference = reference[reference["ticker"].isin(recorded["ticker"]) & (reference["period_end"] >= "2016")]
    first = recorded.query("months == 3").groupby(["period_end", "ticker"])[item].first().rename("ours")
    both = pd.merge_asof(
        reference,
        first.reset_index(),
        on="period_end",
        by="ticker",
        direction="nearest",
        tolerance=pd.Timedelta(days=10),
    )
    assert len(both) > 600
    assert ((both["ours"] / both[item] - 1).abs() <= 0.02).mean() >= 0.95


@pytest.mark.real_data
def test_apple_as_first_reported_and_as_amended(recorded):
    apple = recorded.query("ticker == 'AAPL'")
    assert ("2020-12-26", "2021-01-28", 111.439e9) in known(apple, "revenue")
    assets = [row[1:] for row in known(apple, "total_assets") if row[0] == "2009-09-26"]
    assert assets[0] == ("2009-10-27", 53.851e9)
    assert assets[1][0] == "2010-01-25"
    assert {value for _, value in assets[1:]} == {47.501e9}


@pytest.mark.real_data
def test_recorded_filings_make_a_valid_dataset(recorded):
    assert (recorded["filed"] >= recorded["period_end"]).all()
    assert not recorded.duplicated(["ticker", "period_end", "months", "filed"]).any()
    prices = pd.DataFrame({ticker: walk(0) for ticker in recorded["ticker"].unique()})
    assert len(Dataset.from_frames(prices, fundamentals=recorded).fundamentals) == len(recorded)


@pytest.mark.real_data
def test_mastercards_revenue_is_net_and_simons_counts_keep_their_scale(shared):
    folder = shared / "recordings" / "edgar" / "awkward"
    mastercard = known(read_company_facts(folder / "MA_CIK0001141391.json.gz"), "revenue")
    assert {value for end, _, value in mastercard if end == "2022-03-31"} == {5.167e9}
    assert read_company_facts(folder / "SPG_CIK0001063761.json.gz")["shares"].dropna().between(2e8, 4e8).all()
