"""The log of tries, as text."""

from collections.abc import Mapping, Sequence
from importlib.util import decode_source
from typing import Any

import pandas as pd

from backtester.report.formats import number, percent, text_table


def tries_listing(
    tries: pd.DataFrame, limit: int, projects: Mapping[str, int], reveals: Sequence[Mapping[str, str]]
) -> str:
    """The first `limit` of the tries, all the `reveals`, then the log's other `projects` with their counts."""
    shown = {*tries["project"], *(each["project"] for each in reveals)}
    parts = [_tries(tries, limit) if len(tries) else "No tries here. Runs on simulated data are not counted."]
    if reveals:
        parts.append(_reveals(reveals, with_project=len(shown) > 1))
    if others := [f"  {name}: {count:,}" for name, count in projects.items() if name not in shown]:
        parts.append("\n".join(["Tries in other projects, which --project shows:", *others]))
    return "\n\n".join(parts)


def _tries(tries: pd.DataFrame, limit: int) -> str:
    shown = set(tries["project"])
    rows = [_row(each) | {"Project": each["project"]} for each in tries.head(limit).to_dict("records")]
    table = pd.DataFrame(rows).drop(columns=["Project"] * (len(shown) == 1))
    title = f"{len(tries):,} {'try' if len(tries) == 1 else 'tries'} in "
    title += shown.pop() if len(shown) == 1 else f"{len(shown):,} projects"
    title += f"; --limit shows more than these {limit:,}" * (len(tries) > limit)
    return f"{title}\n\n{text_table(table)}"


def _reveals(reveals: Sequence[Mapping[str, str]], with_project: bool) -> str:
    rows = [{"Time (UTC)": _minute(each), "Hold-out": each["holdout"], "Project": each["project"]} for each in reveals]
    table = pd.DataFrame(rows).drop(columns=[] if with_project else "Project")
    return f"{len(reveals):,} reveal{'s' * (len(reveals) > 1)} of sealed years\n\n{text_table(table)}"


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
        "Time (UTC)": _minute(entry),
        "Kind": entry["kind"],
        "Name": entry["name"],
        "Rank IC": number(entry["rank_ic"], ".3f"),
        "t": number(entry["rank_ic_t"], ".1f"),
        "CAGR": percent(entry["cagr"]),
        "Sharpe": number(entry["sharpe"]),
    }


def _minute(entry: Mapping[str, Any]) -> str:
    return f"{pd.Timestamp(entry['time']):%Y-%m-%d %H:%M}"
