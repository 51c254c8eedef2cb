"""Transcripts: a record for each content block, and a running total at each clean exit."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from operator import itemgetter

from shim.accounts.totals import at_least, by_model, excess, holds, parts, summed, totalled
from shim.call import Call
from shim.providers.anthropic import still_open
from shim.providers.claude_code.sessions import SYNTHETIC, Run, Session, Sessions, Total, to_call
from shim.providers.mapping import dollars, from_epoch, moment
from shim.usage import NOTHING
from shim_models import claude_code as wire

_TURN_GOES_ON = (None, "tool_use", "pause_turn")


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


@dataclass
class Transcripts(Sessions):
    runs: list[Run] = field(default_factory=list)
    run_started: dict[int, int] = field(default_factory=dict)  # by the `startTime` of its totals
    boundaries: dict[str, str] = field(default_factory=dict)  # the session where each compaction was first seen
    reused_ids: dict[str, None] = field(default_factory=dict)
    previous: tuple[str | None, str | None, str | None] = (None, None, None)  # message, request and agent

    def take_record(self, record: wire.TranscriptRecord) -> None:
        kind = record.type
        if kind == "assistant":
            self._assistant(record)
        elif kind == "user":
            self._user(record)
        elif kind == "cost-state":
            self._cost_state(record)
        elif kind == "system" and record.subtype == "compact_boundary":
            self._compaction(record)

    def _logged_session(self, record: wire.TranscriptRecord) -> Session:
        session = self.session(record.sessionId)
        if not session.logged:
            session.logged = True
            if session.settled:
                self.pool(session)
        return session

    def _assistant(self, record: wire.TranscriptRecord) -> None:
        message = record.message
        if message is None or message.model == SYNTHETIC:
            return
        session, call = self._logged_session(record), to_call(message.id, message.model, message.usage)
        if message.stop_reason is None:
            call = still_open(call)
        if record.isSidechain:
            call.role = "subagent"
        key = message.id if record.requestRef is None else self._key(message.id, record)
        index = self.match(key, call)
        if index is None:
            index = self._add(session, call, key, record.agentId, moment(record.timestamp))
        else:
            known = self.ledger.calls[index]
            if known.thread != session.id:
                self._note_copy(session, self.ledger.threads[str(known.thread)].session)
                self.ledger.close_gap(self.ledger.span_of[index], f"{known.thread}")
        if message.stop_reason not in _TURN_GOES_ON and call.role == "main" and (turn := self.ledger.calls[index].turn):
            self.ledger.turn_by_id[turn].done = True

    def _key(self, id: str | None, record: wire.TranscriptRecord) -> str | None:
        """Where a gateway gives two requests one message id, their `requestRef`s tell them apart."""
        previous_id, previous_request, agent = self.previous
        self.previous = id, record.requestRef, record.agentId
        if id is None or id in self.reused_ids:
            return record.requestRef
        if id == previous_id and previous_request not in (None, record.requestRef) and agent == record.agentId:
            self.reused_ids[id] = None
            self.ledger.keys[str(previous_request)] = self.ledger.keys[id]
            return record.requestRef
        return id

    def _add(self, session: Session, call: Call, key: str | None, agent: str | None, time: datetime | None) -> int:
        call.time = time
        if call.role == "main":
            call.thread, call.turn = session.id, session.turn
            session.uncovered_since = session.uncovered_since or time
        else:
            call.thread = self.subagent_thread(session, agent)
            call.turn = self._turn_at(session, time)
            if session.run is not None and self._is_in_run(session, time):
                return self.ledger.add(call, self.runs[session.run].span, key)
        return self.ledger.add(call, self._open_span(session), key)

    def _open_span(self, session: Session) -> int:
        if session.span is None:
            session.span = self.ledger.open_span(session.id)
        return session.span

    def _is_in_run(self, session: Session, time: datetime | None) -> bool:
        """Subagent files are read after the total that covers them. In doubt it does: that never counts twice."""
        since, until = self.runs[session.run or 0].since, session.uncovered_since
        return time is None or ((since is None or since <= time) and (until is None or time < until))

    def _turn_at(self, session: Session, time: datetime | None) -> str | None:
        position = bisect_right(session.prompts, time, key=itemgetter(0)) if time else 0
        turn = session.prompts[position - 1][1] if position else session.turn if time is None else None
        if turn is not None:
            self.ledger.turn(turn, session.id)
        return turn

    def _note_copy(self, session: Session, owner: str) -> None:
        if owner != session.id and owner in self.sessions and owner not in session.copied_from:
            session.copied_from.append(owner)

    def _user(self, record: wire.TranscriptRecord) -> None:
        self.prompted = True
        if (found := self.last_subagent_call(record.toolUseResult)) is not None:
            session, (key, call) = self._logged_session(record), found
            assert record.toolUseResult is not None
            if self.match(key, call) is None:
                index = self._add(session, call, key, record.toolUseResult.agentId, moment(record.timestamp))
                if record.toolUseResult.totalToolUseCount:  # its earlier calls are in a file of its own
                    self.ledger.open_gap(self.ledger.span_of[index], str(call.thread))
        elif record.toolUseResult is None and not (record.isSidechain or record.isMeta or record.isCompactSummary):
            session = self._logged_session(record)
            time = moment(record.timestamp)
            is_new = not (time and session.prompts) or session.prompts[-1][0] < time
            if is_new and session.turn != record.uuid and session.turn in self.ledger.turn_by_id:
                self.ledger.turn_by_id[session.turn].done = True
            if is_new and record.uuid and time:
                session.prompts.append((time, record.uuid))
            session.turn = record.uuid

    def _compaction(self, record: wire.TranscriptRecord) -> None:
        session = self._logged_session(record)
        key = record.uuid or f"{session.id}/{record.timestamp}"
        self._note_copy(session, self.boundaries.setdefault(key, session.id))
        if self.ledger.first_time(key):
            thread = self.subagent_thread(session, record.agentId) if record.isSidechain else session.id
            in_run = (
                record.isSidechain and session.run is not None and self._is_in_run(session, moment(record.timestamp))
            )
            self.compacted(thread, self.runs[session.run or 0].span if in_run else self._open_span(session))

    def compacted(self, thread: str, span: int) -> None:
        """The call that wrote the summary shows only in totals, and the new context only in the next call."""
        self.ledger.open_gap(span, "compaction")
        self.ledger.mark_compaction(thread)
        self.ledger.set_context(thread, None)

    def _cost_state(self, record: wire.TranscriptRecord) -> None:
        if not record.modelUsage:
            return
        session, start = self._logged_session(record), record.startTime or 0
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
