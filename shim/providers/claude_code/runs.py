"""The running total that a transcript gets at each clean exit. It goes on through resumes and forks."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal

from shim.accounts.totals import at_least, by_model, excess, holds, parts, summed, totalled
from shim.providers.claude_code.sessions import Run, Session, Sessions, Total
from shim.providers.mapping import dollars, from_epoch
from shim.usage import NOTHING
from shim_models import claude_code as wire


def _larger(left: Total, right: Total) -> Total:
    if not (left.by_model and right.by_model):
        return left if left.by_model else right
    models = {**left.by_model, **right.by_model}
    totals = {model: at_least(left.by_model.get(model, NOTHING), usage) for model, usage in models.items()}
    return Total(totals, max((cost for cost in (left.cost_usd, right.cost_usd) if cost is not None), default=None))


def _added(*totals: Total) -> Total:
    costs = [total.cost_usd for total in totals if total.cost_usd is not None]
    usages = by_model(item for total in totals for item in total.by_model.items())
    return Total(usages, sum(costs, Decimal()) if costs else None)


@dataclass(repr=False, eq=False)
class Runs(Sessions):
    runs: list[Run] = field(default_factory=list)
    run_started: dict[int, int] = field(default_factory=dict)  # by the `startTime` of its totals

    def take_cost_state(self, session: Session, record: wire.TranscriptRecord) -> None:
        if not record.modelUsage:
            return
        start = record.startTime or 0
        total = self.to_total(record.modelUsage, record.totalCostUSD)
        if not self.ledger.first_time(f"{session.id}/{start}/{summed(total.by_model).counts}"):
            return
        self.ledger.threads[session.id].reported_cost_usd = dollars(record.totalCostUSD)
        self.ledger.set_reported_total(session.id, summed(total.by_model))
        self.take_window(session, record.modelUsage)
        family = [session, *(self.sessions[id] for id in session.copied_from)]
        spans = (self.ledger.spans[each.span] for each in family if each.span is not None)
        spent = summed(total.by_model)
        waiting = [self.ledger.calls[index] for span in spans for index in span.calls]
        other = self.run_started.get(start) if session.run is None else None
        # A fork that copied nothing still inherits its parent's total, and the time at which that began.
        if other is not None:
            beyond = excess(spent, summed(totalled(waiting)))
            session.run = other if holds(beyond, summed(self.runs[other].logged[start].by_model)) else None
        # After a kill the total starts again from zero, and the earlier calls stay outside it.
        since = None if session.run is None else self.runs[session.run].since
        prompts = (usage.input_tokens or 0 for call in waiting for _, usage, included in parts(call) if included)
        if (spent.input_tokens or 0) < sum(prompts):
            since = from_epoch(start / 1000)
        self.pool(*family, since=since, logged=(start, total))
        self.run_started[start] = session.run or 0

    def pool(
        self,
        session: Session,
        *parents: Session,
        since: datetime | None = None,
        logged: tuple[int, Total] | None = None,
    ) -> None:
        """Gather a session's calls, and those of the sessions that it was forked from, under one total."""
        ledger, family = self.ledger, (session, *parents)
        known = list(dict.fromkeys(each.run for each in family if each.run is not None))
        if not known:
            if session.span is None or since or ledger.spans[session.span].turn:
                self.runs.append(Run(ledger.open_span(session.id), since))
            else:  # its calls can stay where they are
                self.runs.append(Run(session.span))
                session.span = None
            known = [len(self.runs) - 1]
        run = self.runs[known[0]]
        for other in (self.runs[index] for index in known[1:]):
            run.logged = {**other.logged, **run.logged}
            run.streamed = _added(run.streamed, other.streamed)
            run.sessions += other.sessions
            self._absorb(run, other.span)
        run.sessions = list(dict.fromkeys([*run.sessions, *(each.id for each in family)]))
        for id in run.sessions:
            self.sessions[id].run = known[0]
        for each in family:
            for index in each.settled:
                span = ledger.spans[index]
                run.streamed = _added(run.streamed, Total(span.total or {}, span.cost_usd))
                self._absorb(run, index)
            waiting = [*each.unfinished, *([] if each.span is None else [each.span])]
            for index in waiting:
                self._absorb(run, index, since)
            each.span, each.uncovered_since, each.settled = None, None, []
            each.unfinished = [index for index in waiting if ledger.spans[index].calls]
            for index in each.unfinished:
                ledger.open_gap(index, "killed")
        if logged is not None:
            start, total = logged
            run.logged[start] = _larger(run.logged.get(start, Total()), total)
        self._cover(run)

    def _absorb(self, run: Run, index: int, since: datetime | None = None) -> None:
        ledger, span = self.ledger, self.ledger.edit(index)
        ledger.move((i for i in span.calls if not since or (ledger.calls[i].time or since) >= since), run.span)
        span.total, span.cost_usd, span.whole = None, None, True
        if not span.calls:
            ledger.edit(run.span).gaps.update(span.gaps)
            span.gaps = {}

    def _cover(self, run: Run) -> None:
        """The stream's totals and the transcript's describe the same spend, so the larger counts."""
        span, total = self.ledger.edit(run.span), _larger(_added(*run.logged.values()), run.streamed)
        span.total, span.cost_usd, span.estimates = total.by_model or None, total.cost_usd, True
        # Branches of one session each hide calls of their own, and only the largest total is used.
        span.whole = not (len(run.sessions) > 1 and "compaction" in span.gaps)
