"""Running sums over a ledger. Reading one costs what changed since the last reading, however long the session."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal

from shim.accounts.ledger import Ledger, Span, TurnState
from shim.accounts.tally import Tally
from shim.accounts.totals import UNKNOWN_MODEL, Settlement, by_model, completed, parts, settle, summed
from shim.accounts.views import Listing
from shim.call import Call
from shim.usage import NOTHING, UNREPORTED, Usage

_WORTH_PACKING = 512  # calls


@dataclass(frozen=True, slots=True)
class Remainder:
    """Spend that is known only from a total."""

    model: str
    usage: Usage
    span: Span
    calls: Sequence[Call]  # those that the same total covers

    @property
    def times(self) -> list[datetime]:
        """The first and the last moment that the total is known to cover."""
        times = [time for time in (self.span.time, *(call.time for call in self.calls)) if time]
        return [min(times), max(times)] if times else []


@dataclass(frozen=True, slots=True)
class Cover:
    """A span's calls, and what its total says of them."""

    calls: Sequence[Call]
    remainders: list[Remainder]  # zero ones too, since they vouch for the calls
    covered: bool
    short: bool


@dataclass(slots=True)
class _SpanSums:
    totalled: dict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    left_out: dict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    own_calls: Tally = field(default_factory=Tally)  # those of the span's own thread
    settlement: Settlement = field(default_factory=lambda: Settlement({}))
    short: bool = False
    # What the span last put into the sums by model and by thread.
    spend: dict[str, Usage] = field(default_factory=dict)
    share: Usage = NOTHING

    def with_remainder(self, calls: Usage) -> Usage:
        remainder = summed(self.settlement.remainder)
        usage = completed(calls, remainder) if self.settlement.covered else calls + remainder
        return usage + UNREPORTED if self.short else usage


def _usages(tallies: dict[str, Tally]) -> dict[str, Usage]:
    return {model: tally.usage() for model, tally in tallies.items() if tally.terms}


class Books:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._spans: dict[int, _SpanSums] = defaultdict(_SpanSums)
        self._models: dict[str, Tally] = defaultdict(Tally)
        self._threads: dict[str | None, Tally] = defaultdict(Tally)
        self._call_costs: Counter[Decimal] = Counter()  # those that the provider stated
        self._watched: TurnState | None = None  # the turn last asked for, whose sum is then kept up
        self._watched_calls = Tally()
        self._version = -1
        self._by_model: dict[str, Usage] = {}
        self._usage = NOTHING

    def usage(self) -> Usage:
        self._catch_up()
        return self._usage

    def by_model(self) -> dict[str, Usage]:
        self._catch_up()
        return dict(self._by_model)

    def reported_cost(self) -> Decimal | None:
        self._catch_up()
        costs = [*self._call_costs.elements(), *(s.cost_usd for s in self._ledger.spans if s.cost_usd is not None)]
        return sum(costs, Decimal()) if costs else None

    def thread_usage(self, thread: str) -> Usage:
        self._catch_up()
        return self._marked(self._threads[thread].usage())

    def turn_usage(self, turn: TurnState) -> Usage:
        self._catch_up()
        if turn is not self._watched:
            self._watched, self._watched_calls = turn, Tally([self._ledger.calls[index].usage for index in turn.calls])
        usage = self._watched_calls.usage()
        if turn.span is not None:
            usage = self._spans[turn.span].with_remainder(usage)
        return self._marked(usage + UNREPORTED if turn.short else usage)

    def covers(self) -> Iterator[Cover]:
        self._catch_up()
        for index, span in enumerate(self._ledger.spans):
            sums, calls = self._spans[index], Listing(span.calls, self._ledger.calls.__getitem__)
            remainders = [Remainder(model, usage, span, calls) for model, usage in sums.settlement.remainder.items()]
            yield Cover(calls, remainders, sums.settlement.covered, sums.short)

    def pack(self) -> None:
        """Save memory during a long read. Calls are summed first, so that no sum has to unpack them."""
        if len(self._ledger.calls.loose) >= _WORTH_PACKING:
            self._catch_up()
            self._ledger.calls.pack()

    def _marked(self, usage: Usage) -> Usage:
        return usage + UNREPORTED if self._ledger.damaged else usage

    def _catch_up(self) -> None:
        ledger = self._ledger
        if self._version == ledger.version:
            return
        self._post(ledger.replaced.values(), -1)
        due = [index for index in ledger.replaced if index < ledger.posted]
        due += range(ledger.posted, len(ledger.calls))
        self._post(((ledger.calls[index], ledger.span_of[index]) for index in due), 1)
        for span in sorted(ledger.changed_spans):
            self._settle(ledger.spans[span], self._spans[span])
        ledger.replaced, ledger.posted, ledger.changed_spans = {}, len(ledger.calls), set()
        spend = _usages(self._models) or ({UNKNOWN_MODEL: UNREPORTED} if ledger.damaged else {})
        self._by_model = {model: self._marked(usage) for model, usage in spend.items()}
        self._usage = summed(self._by_model)
        self._version = ledger.version

    def _post(self, calls: Iterable[tuple[Call, int]], sign: int) -> None:
        groups: dict[tuple[int, str | None, str | None, bool], list[Usage]] = defaultdict(list)
        watched = self._watched and self._watched.id
        for call, span in calls:
            if watched is not None and call.turn == watched:
                self._watched_calls.add(Tally([call.usage]), sign)
            if call.cost_usd is not None:
                self._call_costs[call.cost_usd] += sign
            if call.passes:
                for model, usage, included in parts(call):
                    groups[span, call.thread, model, included].append(usage)
            else:
                groups[span, call.thread, call.model, True].append(call.usage)
        for (span, thread, name, included), usages in groups.items():
            tally, sums = Tally(usages), self._spans[span]
            (sums.totalled if included else sums.left_out)[name or UNKNOWN_MODEL].add(tally, sign)
            is_own = thread == self._ledger.spans[span].thread
            (sums.own_calls if is_own else self._threads[thread]).add(tally, sign)
            self._ledger.changed_spans.add(span)

    def _settle(self, span: Span, sums: _SpanSums) -> None:
        calls = _usages(sums.totalled)
        sums.settlement = (
            Settlement(calls) if span.total is None else settle(calls, span.total, estimates=span.estimates)
        )
        sums.short = not span.whole or (bool(span.gaps) and not sums.settlement.covered)
        spend = by_model([*sums.settlement.spend.items(), *_usages(sums.left_out).items()])
        if sums.short:
            spend = {model: usage + UNREPORTED for model, usage in spend.items()} or {UNKNOWN_MODEL: UNREPORTED}
        for model in {**sums.spend, **spend}:
            self._models[model].swap(sums.spend.get(model, NOTHING), spend.get(model, NOTHING))
        share = sums.with_remainder(sums.own_calls.usage())
        self._threads[span.thread].swap(sums.share, share)
        sums.spend, sums.share = spend, share
