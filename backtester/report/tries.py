"""The log of tries, as text."""

from collections.abc import Mapping
from importlib.util import decode_source
from typing import Any

import pandas as pd

from backtester.report.formats import number, percent, text_table


def tries_listing(tries: pd.DataFrame, limit: int, projects: Mapping[str, int]) -> str:
    """The first `limit` of the tries, then the log's other `projects` with their counts."""
    shown = set(tries["project"])
    others = [f"  {name}: {count:,}" for name, count in projects.items() if name not in shown]
    elsewhere = ["\n".join(["Tries in other projects, which --project shows:", *others])] * bool(others)
    if tries.empty:
        return "\n\n".join(["No tries here. Runs on simulated data are not counted.", *elsewhere])
    rows = [_row(each) | {"Project": each["project"]} for each in tries.head(limit).to_dict("records")]
    table = pd.DataFrame(rows).drop(columns=["Project"] * (len(shown) == 1))
    title = f"{len(tries):,} {'try' if len(tries) == 1 else 'tries'} in "
    title += shown.pop() if len(shown) == 1 else f"{len(shown):,} projects"
    title += f"; --limit shows more than these {limit:,}" * (len(tries) > limit)
    return "\n\n".join([title, text_table(table), *elsewhere])


def entry_text(entry: Mapping[str, Any], source: Mapping[str, bytes]) -> str:
    facts = {key: entry[key] for key in ("project", "start", "end", "data", "data_hash", "source_hash")}
    files = {"config": entry["config"], **{path: decode_source(text) for path, text in source.items()}}
    return "\n\n".join(
        [
            text_table(pd.DataFrame([_row(entry)])),
            "\n".join(f"{key}: {value}" for key, value in facts.items()),
            *(f"--- {name}\n{text.rstrip()}" for name, text in files.items()),
        ]
    )


def _row(entry: Mapping[str, Any]) -> dict[str, object]:
    return {
        "Id": entry["id"],
        "Try": entry["number"],
        "Time (UTC)": f"{pd.Timestamp(entry['time']):%Y-%m-%d %H:%M}",
        "Kind": entry["kind"],
        "Name": entry["name"],
        "Rank IC": number(entry["rank_ic"], ".3f"),
        "t": number(entry["rank_ic_t"], ".1f"),
        "CAGR": percent(entry["cagr"]),
        "Sharpe": number(entry["sharpe"]),
    }
