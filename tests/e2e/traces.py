"""What the tests of `hotloupe trace` share: recording, and what must hold of every trace."""

import re
from dataclasses import dataclass

CALL_LIMIT = 20_000
SLOWEST_CALLS = 5
MS = 1_000_000


def short_name(name):
    """A function's name without its scopes, generic arguments and parameters, on which tools disagree."""
    while (shorter := re.sub(r"<[^<>]*>|\([^()]*\)|\[[^]]*\]", "", name)) != name:
        name = shorter
    return name.strip().removesuffix(" const").rstrip(":").split("::")[-1].split(" ")[-1]


def figures(printed):
    """What a program printed as lines of a name and a number."""
    return {name: int(number) for name, number in map(str.split, printed.splitlines())}


@dataclass
class Trace:
    report: dict
    stdout: str
    stderr: str

    def __getitem__(self, name):
        rows = [row for row in self.report["functions"] if short_name(row["name"]) == name]
        assert len(rows) == 1, f"{name} has {len(rows)} rows; untraced: {self.untraced.get(name)}"
        return rows[0]

    @property
    def names(self):
        return {short_name(row["name"]) for row in self.report["functions"]}

    @property
    def untraced(self):
        return {short_name(row["name"]): row["reason"] for row in self.report["untraced"]}

    def assert_calls(self, **expected):
        assert {name: self[name]["calls"] for name in expected} == expected
        assert [name for name in expected if self[name]["is_partial"]] == []

    def assert_agrees_with(self, oracle):
        """A partial function may have fewer calls than the oracle says, and no other may differ."""
        wrong = {}
        for name in self.names & oracle.keys():
            row = self[name]
            if row["calls"] > oracle[name] or (row["calls"] < oracle[name] and not row["is_partial"]):
                wrong[name] = f"{row['calls']} calls, not {oracle[name]}"
        assert wrong == {}


def assert_times_are_consistent(row, duration):
    assert 0 <= row["self"] <= row["total"], row
    if row["max"] is None:
        assert row["median"] is None and row["p99"] is None, row
        return
    assert 0 <= row["median"] <= row["p99"] <= row["max"] <= 1.05 * duration, row
    durations = [call["duration"] for call in row["slowest"]]
    assert durations == sorted(durations, reverse=True) and len(durations) <= row["calls"], row
    assert all(one <= row["max"] for one in durations), row


def assert_is_consistent(report):
    assert (report["kind"], report["metric"]) == ("trace", "time")
    summary, rows = report["trace"], report["functions"]
    assert summary["calls"] == sum(row["calls"] for row in rows)
    assert summary["call_limit"] == CALL_LIMIT
    assert summary["kept_calls"] <= min(summary["calls"], CALL_LIMIT + SLOWEST_CALLS * len(rows))
    untraced = {short_name(row["name"]) for row in report["untraced"]}
    assert all(row["reason"] for row in report["untraced"])
    assert {short_name(row["name"]) for row in rows if row["is_partial"]} <= untraced
    for row in rows:
        assert row["calls"] > 0 or row["is_partial"], row
        assert_times_are_consistent(row, report["duration"])


def trace(hotloupe, *words, **options):
    result = hotloupe("trace", *words, **options)
    report = hotloupe.json("report")
    assert_is_consistent(report)
    return Trace(report, result.stdout, result.stderr)
