"""A meter's spend in rows. Whatever the grouping, the rows add up to the same total."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from shim.accounts.books import Cover, Remainder
from shim.accounts.tally import Tally
from shim.accounts.totals import UNKNOWN_MODEL, completed, is_zero
from shim.call import Call
from shim.cli.period import Period
from shim.meter import Meter
from shim.pricing.costs import Cost, combined, price
from shim.usage import COUNTS, NOTHING, UNREPORTED, Usage

COLUMNS = {
    "model": ("model",),
    "session": ("session",),
    "day": ("day",),
    "turn": ("session", "turn"),
    "call": ("call", "time", "session", "turn", "model", "role"),
}
FIGURES = ("uncached_input_tokens", *COUNTS)
_NEVER = datetime.max.replace(tzinfo=UTC)
_FREE = Cost()
_PRICED_TOGETHER = 2048  # calls: like calls are priced as one sum, but holding them all takes too much memory

Labels = tuple[str | None, ...]


@dataclass(slots=True)
class Row:
    labels: Labels
    totals_only: bool  # spend that is known only as a total, and fits no row of this grouping
    usage: Usage = NOTHING
    calls: int = 0
    remainders: int = 0
    first_time: datetime | None = None
    cost: Cost = _FREE


class Grouping:
    def __init__(self, meter: Meter, by: str, period: Period) -> None:
        self._meter, self._by, self._period = meter, by, period
        self._rows: dict[object, Row] = {}
        self._unpriced: dict[object, tuple[list[Call], list[Remainder]]] = defaultdict(lambda: ([], []))
        self._is_short = meter._ledger.damaged
        self.left_out = 0  # calls and totals that the period can neither hold nor rule out
        self._short_turns: dict[str | None, set[str]] = defaultdict(set)
        for turn in meter._ledger.turns if by == "turn" else ():
            if turn.short:
                self._short_turns[turn.thread].add(turn.id)
        waiting = 0
        for cover in meter._books.covers():
            self._add(cover)
            if (waiting := waiting + len(cover.calls)) >= _PRICED_TOGETHER:
                self._price()
                waiting = 0
        self._price()

    def rows(self) -> list[Row]:
        rows = [row for row in self._rows.values() if row.calls or row.remainders]
        if self._meter._ledger.damaged and self._by != "call":
            for row in rows:
                row.usage += UNREPORTED
        marks = self.total().partial & UNREPORTED.partial
        if not marks <= {name for row in rows for name in row.usage.partial}:
            # The rows must not add up to an exact figure where the total is a lower bound.
            labels = (UNKNOWN_MODEL,) if self._by == "model" else (None,) * len(COLUMNS[self._by])
            rows.append(Row(labels, True, Usage(partial=marks)))
        for row in rows:
            if row.usage.partial:
                row.cost = combined([row.cost], [row.usage])
        if self._by == "model":
            return sorted(rows, key=lambda row: -(row.usage.total_tokens or 0))
        return sorted(rows, key=lambda row: (row.totals_only, row.first_time or _NEVER))

    def total(self) -> Usage:
        if not self._period.is_bounded:
            return self._meter.usage
        total = Tally([row.usage for row in self._rows.values() if row.usage]).usage()
        return total + UNREPORTED if self._is_short or self.left_out else total

    def _add(self, cover: Cover) -> None:
        calls, remainders, short = self._within_period(cover)
        self._is_short |= short and bool(calls or remainders)
        groups: dict[object, list[Call]] = defaultdict(list)
        for call in calls:
            if self._by == "call":
                groups[object()].append(call)
            elif self._by != "model":
                groups[self._labels(call)].append(call)
            elif not call.passes:
                groups[(call.model or UNKNOWN_MODEL,)].append(call)
            else:
                for part in call.passes:
                    own = replace(call, model=part.model or call.model, usage=part.usage, passes=())
                    groups[(own.model or UNKNOWN_MODEL,)].append(own)
        placed: dict[object, list[Remainder]] = defaultdict(list)
        for remainder in remainders:
            placed[self._remainder_key(remainder)].append(remainder)
        # Codex's gaps belong to a whole thread, but it is known in which turns they are.
        short_turns = self._short_turns.get(calls[0].thread) if calls else None
        for key in {**groups, **placed}:
            row = self._row(key, groups[key])
            usage = Tally([call.usage for call in groups[key]]).usage()
            spent = [remainder for remainder in placed[key] if not is_zero(remainder.usage)]
            if spent or (placed[key] and groups[key]):
                extra = sum((remainder.usage for remainder in placed[key]), NOTHING)
                usage = completed(usage, extra) if cover.covered else usage + extra
            is_short = short and self._by != "call" and (not short_turns or row.labels[-1] in short_turns)
            row.usage += usage + UNREPORTED if is_short and usage else usage
            if groups[key] and not row.calls:
                row.first_time = groups[key][0].time
            row.calls += len(groups[key])
            row.remainders += len(spent)
            self._unpriced[key][0].extend(groups[key])
            self._unpriced[key][1].extend(spent)

    def _price(self) -> None:
        for key, (calls, remainders) in self._unpriced.items():
            row, cost = self._rows[key], price(calls, remainders, (), self._meter.source)
            row.cost = cost if row.cost is _FREE else combined([row.cost, cost], ())
        self._unpriced.clear()

    def _within_period(self, cover: Cover) -> tuple[list[Call], list[Remainder], bool]:
        period = self._period
        if not period.is_bounded:
            return list(cover.calls), cover.remainders, cover.short
        calls = [call for call in cover.calls if call.time and period.holds(call.time)]
        self.left_out += sum(call.time is None for call in cover.calls)
        times = cover.remainders[0].times if cover.remainders else []
        if times and len(calls) == len(cover.calls) and all(map(period.holds, times)):
            return calls, cover.remainders, cover.short
        in_doubt = not times or period.overlaps(*times)
        doubtful = sum(in_doubt and not is_zero(remainder.usage) for remainder in cover.remainders)
        self.left_out += doubtful
        return calls, [], cover.short or bool(doubtful)

    def _row(self, key: Any, calls: list[Call]) -> Row:
        if key not in self._rows:
            totals_only = isinstance(key, _Unplaced)
            labels = key.labels if totals_only else self._labels(calls[0]) if self._by == "call" else key
            self._rows[key] = Row(labels, totals_only)
        return self._rows[key]

    def _session(self, thread: str | None) -> str | None:
        return thread and self._meter._ledger.threads[thread].session

    def _labels(self, call: Call) -> Labels:
        if self._by == "session":
            return (self._session(call.thread),)
        if self._by == "turn":
            return self._session(call.thread), call.turn
        time = call.time and call.time.astimezone(self._period.zone)
        if self._by == "day":
            return (time.date().isoformat() if time else None,)
        stamp = time.isoformat(timespec="milliseconds") if time else None
        return call.id, stamp, self._session(call.thread), call.turn, call.model, call.role

    def _remainder_key(self, remainder: Remainder) -> object:
        session, turn = self._session(remainder.span.thread), remainder.span.turn
        if self._by in ("model", "session"):
            return (remainder.model if self._by == "model" else session,)
        if self._by == "turn":
            return (session, turn) if turn else _Unplaced((session, None))
        return _Unplaced((None,) if self._by == "day" else (None, None, session, turn, remainder.model, None))


@dataclass(frozen=True)
class _Unplaced:
    labels: Labels


def flat(rows: list[Row], by: str) -> tuple[list[str], list[dict[str, Any]]]:
    """The column names, and the rows as scalars. Every row has every column, and unreported is None."""
    details = {key: f"details_{key.replace('.', '_')}" for key in sorted({k for r in rows for k in r.usage.details})}
    names = [*COLUMNS[by], "totals_only", "calls", *FIGURES, "partial", "cost_usd", "cost_partial", *details.values()]
    table = []
    for row in rows:
        usage, cost = row.usage, row.cost
        values = (
            *row.labels,
            row.totals_only,
            row.calls,
            *(getattr(usage, name) for name in FIGURES),
            " ".join(sorted(usage.partial)) or None,
            None if cost.partial and not cost.usd else float(cost.usd),
            cost.partial,
            *map(usage.details.get, details),
        )
        table.append(dict(zip(names, values, strict=True)))
    return names, table
