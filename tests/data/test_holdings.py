"""Brokers' exports, in invented files of their shapes."""

import csv
import io

import pandas as pd
import pytest

from backtester.data.holdings import read_holdings
from backtester.errors import InputError

TICKERS = pd.Index(["ALDR", "BRK.B", "CASH", "NA"])
EXPORTS = {
    "typed": 'Symbol,Quantity\nALDR,10\nbrk-b,2.5\nALDR,5\nFUND,1\nUSD,"1,500"\nTotal,18.5\n',
    "transactions below": "Symbol,Shares,Total Value,\nALDR,15,1,\nBRK B,2.5,1,\nFUND,1,1,\nABCXX,1500,1500,\n"
    "Trade Date,Symbol,Shares,Price,Net Amount,\n2024-11-04,ALDR,5,1,1,\n\nFees\nItem,Sum\nWire,5\n",
    "tagged": "Net Asset Value,Header,Asset Class,Current Total\nNet Asset Value,Data,Cash ,1500\n"
    "Open Positions,Header,DataDiscriminator,Symbol,Quantity\nOpen Positions,Data,Summary,ALDR,15\n"
    "Open Positions,Data,Lot,ALDR,15\nOpen Positions,Data,Summary,BRK B,2.5\nOpen Positions,Total,,,\n"
    "Open Positions,Header,Symbol,Strike,Quantity\nOpen Positions,Data,FUND,3,-1\n"
    "Transfers,Header,Symbol,Qty\nTransfers,Data,ALDR,7\n",
    "accounts": '"Positions for all accounts as of 06:00 PM ET"\n\nIndividual ...123\n'
    "Symbol,Qty (Quantity),Mkt Val (Market Value)\nALDR,10,$1\nFUND,1,$1\nCash & Cash Investments,--,$1000\n"
    "Account Total,--,$1002\n\nRoth ...456\nSymbol,Qty (Quantity),Mkt Val (Market Value)\nALDR,5,$1\nBRK/B,2.5,$1\n"
    "Cash & Cash Investments,--,$500\nAccount Total,--,$502\n",
    "summary above": "Account Summary\nAccount,Net Account Value\nMine,1503\n\nSymbol,Sort By\n,Symbol\n\n"
    "Symbol,Last Price $,Qty #,Value $\nALDR,1,15,1\nBRK.B,1,2.5,1\nFUND,1,1,1\nCASH,,,1500,\nTOTAL,,,1503,\n\n"
    "Generated at Dec 31, 2024 06:00 PM ET\n",
    "short rows": "Symbol,Quantity,Current Value,Type\nCORE**,,$1520,Cash,\nALDR,15,$1,Cash,\nBRK.B,2.5,$1,Cash,\n"
    'FUND,1,$1,Cash,\nPending Activity,,-$20\n\n"Some small print, with a comma."\n',
}


@pytest.fixture(params=["csv", "xlsx"])
def read(request, tmp_path):
    def read(text):
        path = tmp_path / f"held.{request.param}"
        if request.param == "csv":
            path.write_text(text)
        else:
            pd.DataFrame(map(pd.Series, csv.reader(io.StringIO(text)))).to_excel(path, header=False, index=False)
        return read_holdings(path, TICKERS)

    return read


@pytest.mark.parametrize("form", EXPORTS)
def test_an_export_gives_its_stocks_and_cash_and_names_the_rest(read, form):
    held = read(EXPORTS[form])
    assert held.shares.to_dict() == {"ALDR": 15, "BRK.B": 2.5}
    assert sum(held.cash.values()) == 1500
    assert held.left_alone == ["FUND"]


def test_counts_keep_their_sign_and_a_header_alone_is_an_empty_book(read):
    assert read("ticker,shares\nNA,(5)\nCASH,3\n").shares.to_dict() == {"CASH": 3, "NA": -5}
    assert read("ticker,shares").shares.empty


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ticker,shares\nALDR,1\n\nticker,shares,price\nALDR,2,3\n", "2 tables"),
        ("Activity Date,Instrument,Trans Code,Quantity\n1/13/2024,ALDR,Buy,5\n", "another kind of table"),
        ("ticker,shares\nADLR,1\n", "Did you mean 'ALDR'"),
        ("ticker,shares,value\nALDR**,1,90\n", "Did you mean 'ALDR'"),
        ("ticker,shares\nBRKB,1\n", "Did you mean 'BRK.B'"),
        ("ticker,shares\nNA,1\n\nALDR\n", "row 4.*is empty"),
        ("ticker,shares\nNA,1\n\nALDR,ten\n", "not a number"),
    ],
)
def test_what_is_unclear_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("rows", "shares", "cash", "left_alone"),
    [
        (["AAA,,L,1,USD,9", "CASH,Cash,,,USD,1000", "CASH,Cash,,,JPY,500000"], 1, 1000, ["CASH in JPY"]),
        (["AAA,,L,1,USD,9", "Cash,,,,USD,500", "Total Cash,,,,USD,500"], 1, 500, []),
        (["AAA,,L,1,USD,9", "Total Cash,,,,USD,500"], 1, 500, []),
        (["AAA,,S,100,USD,900", "CASH,PATHWARD FINANCIAL INC,L,100,USD,5300"], -100, 0, ["CASH"]),
    ],
)
def test_only_the_account_s_own_cash_counts_and_only_once(tmp_path, rows, shares, cash, left_alone):
    (tmp_path / "h.csv").write_text("\n".join(["Symbol,Description,Side,Quantity,Currency,Market Value", *rows]))
    held = read_holdings(tmp_path / "h.csv", pd.Index(["AAA"]))
    assert (held.shares["AAA"], sum(held.cash.values()), held.left_alone) == (shares, cash, left_alone)
