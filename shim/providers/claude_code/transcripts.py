"""Transcripts: a record for each content block, with subagents in files of their own."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass, field
from datetime import datetime
from operator import itemgetter

from shim.call import Call
from shim.providers.anthropic import still_open
from shim.providers.claude_code.runs import Runs
from shim.providers.claude_code.sessions import SYNTHETIC, Session, to_call
from shim.providers.mapping import moment
from shim_models import claude_code as wire

_TURN_GOES_ON = (None, "tool_use", "pause_turn")


@dataclass(repr=False, eq=False)
class Transcripts(Runs):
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
            self.take_cost_state(self._logged_session(record), record)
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
        if message.stop_reason is None and "stop_reason" in message.model_fields_set:
            call = still_open(call)
        if record.isSidechain:
            call.role = "subagent"
        key = (message.id or record.uuid) if record.requestRef is None else self._key(message.id, record)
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
