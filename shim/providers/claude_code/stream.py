"""The live stream: turns, and frames whose output is a placeholder."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from shim.call import Call
from shim.providers import anthropic
from shim.providers.claude_code.sessions import (
    SYNTHETIC,
    Session,
    to_call,
)
from shim.providers.claude_code.transcripts import Transcripts
from shim.providers.mapping import moment
from shim.providers.sightings import is_final
from shim.usage import UNREPORTED
from shim_models import claude_code as wire

_RESTORES_TOTALS_SINCE = (2, 1, 277)


@dataclass(repr=False, eq=False)
class Stream(Transcripts):
    was_reset: bool = False  # the next new session follows a /clear
    file_has_begun: bool = False  # and so has a process

    def take_message(self, message: wire.StreamMessage) -> None:
        kind = message.type
        if kind == "assistant":
            self._frame(message)
        elif kind == "stream_event":
            self._stream_event(message)
        elif kind == "user":
            self.prompted = True
            if (found := self.last_subagent_call(message.tool_use_result)) is not None:
                assert message.tool_use_result is not None
                self._see(message, *found, message.tool_use_result.agentId)
        elif message.uuid is not None and not self.ledger.first_time(
            message.uuid if message.subtype == "compact_boundary" else f"{message.uuid}/{kind}"
        ):
            return
        elif kind == "conversation_reset":
            self.was_reset = True
        elif kind == "system" and message.subtype == "init":
            self._init(message)
        elif kind == "system" and message.subtype == "compact_boundary":
            session = self.session(message.session_id)
            self.compacted(session.id, self._turn_span(session))

    def begin_file(self) -> None:
        self.previous = (None, None, None)
        self.file_has_begun = True

    def _init(self, message: wire.StreamMessage) -> None:
        """It opens every turn."""
        session = self.session(message.session_id)
        if message.claude_code_version is not None:
            version = tuple(map(int, re.findall(r"\d{1,9}", message.claude_code_version)[:3]))
            session.restores_totals = version >= _RESTORES_TOTALS_SINCE
        if self.was_reset or (self.file_has_begun and not session.restores_totals):
            session.total, session.starts_at_zero = None, True
        if message.model != session.model:
            session.model = message.model
            self.ledger.set_window(session.id, None)
        if session.span is not None and self.ledger.spans[session.span].calls:
            session.unfinished.append(session.span)
            session.span = None
        if self.file_has_begun and not session.logged:
            self.abandon(session.unfinished)
            session.unfinished = []
        self.was_reset = self.file_has_begun = False
        self._turn_span(session, message.uuid)
        self.ledger.activate(session.id)

    def abandon(self, spans: list[int]) -> None:
        """The process was killed. No total will cover these turns, or show their calls that had no frame."""
        for span in spans:
            self.ledger.open_gap(span, "killed")

    def _turn_span(self, session: Session, turn: str | None = None) -> int:
        if session.span is None:
            session.turn = turn or f"{session.id}:{len(self.ledger.turns) + 1}"
            session.span = self.ledger.open_span(session.id, session.turn)
        return session.span

    def _frame(self, message: wire.StreamMessage) -> None:
        frame = message.message
        if frame is not None and frame.model != SYNTHETIC:
            call = to_call(frame.id, frame.model, frame.usage)
            is_done = frame.stop_reason is not None and not message.aborted
            self._see(message, frame.id, call if is_done else anthropic.still_open(call), message.parent_tool_use_id)

    def _stream_event(self, message: wire.StreamMessage) -> None:
        event, agent = message.event, message.parent_tool_use_id
        if event is None:
            return
        streaming, is_done = self.session(message.session_id).streaming, False
        if event.type == "message_start" and event.message is not None:
            call = to_call(event.message.id, event.message.model, event.message.usage)
            self.prompted = True
        elif event.type == "message_delta" and event.usage is not None and (agent or "") in streaming:
            if anthropic.is_orphan(streaming[agent or ""], event.usage, self.ledger):
                return
            call = anthropic.with_delta(streaming[agent or ""], event.usage)
            is_done = anthropic.ends_reply(event)

        else:
            return
        streaming[agent or ""] = call = call if is_done else anthropic.still_open(call)
        is_blank = not call.usage.input_tokens and not call.usage.output_tokens
        self._see(message, call.id, replace(call, usage=UNREPORTED if is_blank else call.usage), agent)

    def _see(self, message: wire.StreamMessage, key: str | None, call: Call, agent: str | None) -> None:
        session = self.session(message.session_id)
        call.role, call.time = "main" if agent is None else "subagent", moment(message.timestamp)
        index = self.match(key or message.uuid, call)
        if index is None:
            span = self._turn_span(session)
            call.thread = session.id if agent is None else self.subagent_thread(session, agent)
            call.turn = session.turn
            self.ledger.add(call, span, key or message.uuid)
        elif call.time and (known := self.ledger.calls[index]).time is None and not is_final(known):
            self.ledger.replace(index, replace(known, time=call.time))  # `message_start` has no time
