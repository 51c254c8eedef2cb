"""The live stream: frames whose output is a placeholder, then a result with the turn's totals."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from shim.accounts.totals import (
    UNKNOWN_MODEL,
    assign,
    at_least,
    best_fit,
    by_model,
    excess,
    growth,
    holds,
    parts,
    settle,
    summed,
    totalled,
    without_estimate,
)
from shim.call import Call
from shim.providers import anthropic
from shim.providers.claude_code.sessions import (
    SOURCE,
    SYNTHETIC,
    Session,
    Total,
    base_model,
    to_call,
    without_blank_split,
)
from shim.providers.claude_code.transcripts import Transcripts
from shim.providers.mapping import dollars, moment
from shim.providers.sightings import is_final, prompt_of, prompt_size
from shim.usage import NOTHING, UNREPORTED, Usage
from shim_models import anthropic as api
from shim_models import claude_code as wire

_RESTORES_TOTALS_SINCE = (2, 1, 277)


@dataclass
class Stream(Transcripts):
    was_reset: bool = False  # the next new session follows a /clear
    file_has_begun: bool = False  # and so has a process
    total_with_input: dict[int, str] = field(default_factory=dict)  # to find the session that a fork inherited from

    def take_message(self, message: wire.StreamMessage) -> None:
        kind = message.type
        if kind == "assistant":
            self._frame(message)
        elif kind == "stream_event":
            self._stream_event(message)
        elif kind == "result":
            self._result(message)
        elif kind == "user":
            self.prompted = True
            if (found := self.last_subagent_call(message.tool_use_result)) is not None:
                assert message.tool_use_result is not None
                self._see(message, *found, message.tool_use_result.agentId)
        elif message.uuid is not None and not self.ledger.first_time(message.uuid):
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
        if self.file_has_begun and not session.logged:
            self._abandon(session)
        self.was_reset = self.file_has_begun = False
        if session.span is not None and self.ledger.spans[session.span].calls:
            session.unfinished.append(session.span)
            session.span = None
        self._turn_span(session, message.uuid)
        self.ledger.activate(session.id)

    def _abandon(self, session: Session) -> None:
        """The process was killed. No total will cover its last turn."""
        if session.span is not None and self.ledger.spans[session.span].calls:
            session.span = None
        session.unfinished = []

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
            call = anthropic.with_delta(streaming[agent or ""], event.usage)
            is_done = anthropic.ends_reply(event)
            self.prompted = False
        else:
            return
        streaming[agent or ""] = call
        if not call.usage.input_tokens and not call.usage.output_tokens:
            call = replace(call, usage=UNREPORTED)
        self._see(message, call.id, replace(call) if is_done else anthropic.still_open(call), agent)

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

    # Results

    def _result(self, message: wire.StreamMessage) -> None:
        ledger, session = self.ledger, self.session(message.session_id)
        counts, problems = message.usage or api.Usage(), list[str]()
        main = anthropic.to_usage(
            SOURCE, counts, problems
        )  # the turn's main loop; `iterations` are only its last call's
        main = without_blank_split(main) if main.input_tokens or main.output_tokens else NOTHING
        running = self.to_total(message.modelUsage or {}, message.total_cost_usd)
        key = message.uuid or f"{session.id}/{main.counts}/{summed(running.by_model).counts}"
        has_new_calls = session.span is not None and bool(ledger.spans[session.span].calls)
        if not ledger.first_time(key) and (message.uuid or not has_new_calls):
            return
        for problem in problems:
            ledger.note(problem)
        if self.file_has_begun and not session.restores_totals:
            session.total = None
        self.file_has_begun = False
        # A background subagent adds a turn, whose result comes last and repeats the totals.
        is_extra = message.origin is not None and session.span is None and running == session.total
        if is_extra and session.turn is not None:
            ledger.turn(session.turn, session.id).reported_total = main
            return

        self._turn_span(session, message.uuid)
        total = self._spent_since(session, message, replace(running), main)
        index = self._gather(session, main, total)
        left_out = self._refine_calls(session, index, message, main, total or running)
        whole = True
        if total is None:
            total, whole = self._proved(session, index, main, running)
        self._add_main_details(session, index, total, main)

        span = ledger.edit(index)
        span.total, span.whole = by_model([*total.by_model.items(), *left_out]) or None, whole
        span.cost_usd, span.time = total.cost_usd, moment(message.written_at)
        span.service_tier, span.speed, span.region = counts.service_tier, counts.speed, counts.inference_geo or None
        for turn in dict.fromkeys((span.turn, session.turn)):
            if turn is not None:
                ledger.turn(turn, session.id).done = True
        if span.turn is not None:
            ledger.turn(span.turn, session.id).reported_total = main
        self._remember(session, message, running)
        session.span = None
        session.settled.append(index)
        if session.logged:
            self.pool(session)

    def _spent_since(self, session: Session, message: wire.StreamMessage, running: Total, main: Usage) -> Total | None:
        """Everything spent since the last result, if that can be known for sure."""
        if message.model_usage_since_last_result is not None:
            return self.to_total(message.model_usage_since_last_result, None)
        if not running.by_model:
            return None
        earlier = session.total
        if earlier is not None:
            step = _step(running, earlier)
            same_process = message.result_index or message.origin is not None or running == earlier
            if step is not None and (same_process or holds(summed(step.by_model) or _ZERO, main)):
                return step
            return None if session.restores_totals else running
        if session.restores_totals and session.span is not None:
            calls = summed(totalled(self.ledger.calls[i] for i in self.ledger.spans[session.span].calls))
            inherited = (summed(running.by_model).input_tokens or 0) - (at_least(calls, main).input_tokens or 0)
            parent = self.sessions.get(self.total_with_input.get(inherited, ""))
            if parent is not None and parent.total is not None:
                return _step(running, parent.total)
        return running if session.starts_at_zero or not session.restores_totals else None

    def _gather(self, session: Session, main: Usage, total: Total | None) -> int:
        """The span of all the calls that this result covers.

        Turns that never had a result are either part of this run, or the end of a process that was killed.
        """
        ledger, last = self.ledger, self._turn_span(session)
        if session.logged:
            return last
        spans, session.unfinished = [*session.unfinished, last], []
        own = [ledger.calls[i] for i in ledger.spans[last].calls if ledger.calls[i].role == "main"]
        calls = summed(totalled(ledger.calls[i] for span in spans for i in ledger.spans[span].calls))
        was_killed = main.input_tokens == summed(totalled(own)).input_tokens is not None
        if was_killed or (total is not None and not holds(summed(total.by_model), calls)):
            return last
        for span in spans[1:]:
            ledger.move(ledger.spans[span].calls, spans[0])
            ledger.edit(spans[0]).gaps.update(ledger.spans[span].gaps)
            ledger.edit(span).gaps = {}
        return spans[0]

    def _refine_calls(
        self, session: Session, span: int, message: wire.StreamMessage, main: Usage, total: Total
    ) -> list[tuple[str, Usage]]:
        """Use what the result says of single calls. Returns passes that neither a call nor a total shows."""
        ledger, indexes = self.ledger, self.ledger.spans[span].calls
        for index in indexes:
            if ledger.calls[index].model is None:
                seen = totalled(ledger.calls[i] for i in indexes if ledger.calls[i].model is not None)
                room = {model: excess(usage, seen.get(model, NOTHING)) for model, usage in total.by_model.items()}
                of_subagents = {ledger.calls[i].model for i in indexes if ledger.calls[i].role == "subagent"}
                likely = {model: spare for model, spare in room.items() if model in of_subagents}
                call = ledger.calls[index]
                ledger.replace(index, replace(call, model=best_fit(call.usage, likely) or best_fit(call.usage, room)))
        last = next((index for index in reversed(indexes) if ledger.calls[index].role == "main"), None)
        model = self._main_model(session, span, main, total)
        # `iterations` are those of the turn's last call.
        iterations = (message.usage and message.usage.iterations) or []
        passes = [anthropic.to_pass(SOURCE, iteration, model) for iteration in iterations]
        if last is None:
            if main and not session.logged:
                ledger.set_context(session.id, None)
            hidden = parts(Call(passes=tuple(passes))) if passes and not session.logged else ()
            return [(model, usage) for model, usage, included in hidden if not included]
        known = ledger.calls[last]
        prompts = {prompt_size(part.usage) for part in passes}
        if passes and (prompt_of(known) is None or prompt_of(known) in prompts):
            better = replace(known)
            anthropic.set_passes(better, passes, Usage(details=known.usage.details))
            self.improve(last, better)
        elif prompt_of(known) is None and message.num_turns == 1 and main:
            self.improve(last, replace(known, usage=main))
        return []

    def _main_model(self, session: Session, span: int, main: Usage, total: Total) -> str:
        calls = (self.ledger.calls[index] for index in reversed(self.ledger.spans[span].calls))
        served = next((call.model for call in calls if call.role == "main"), None)
        requested = session.model and base_model(session.model)
        return served or requested or best_fit(main, total.by_model) or self.ledger.default_model or UNKNOWN_MODEL

    def _proved(self, session: Session, span: int, main: Usage, running: Total) -> tuple[Total, bool]:
        """What was spent for sure, where the running total may hold earlier runs; and whether that is all."""
        calls = [] if session.logged else [self.ledger.calls[index] for index in self.ledger.spans[span].calls]
        of_main = totalled(call for call in calls if call.role == "main")
        of_subagents = totalled(call for call in calls if call.role != "main")
        if main:
            of_main = settle(of_main, {self._main_model(session, span, main, running): main}).spend
        seen = by_model([*of_main.items(), *of_subagents.items()])
        if not running.by_model:
            is_whole = not of_subagents and not self.ledger.spans[span].gaps
            return Total(seen, running.cost_usd if is_whole and session.total is None else None), is_whole
        is_whole = True
        for requested, models in assign(seen, running.by_model).items():
            total, calls_seen = running.by_model[requested], sum((seen[model] for model in models), NOTHING)
            if total.input_tokens == (calls_seen.input_tokens or 0):
                total = total if of_subagents else without_estimate(total, calls_seen)
                seen = {model: usage for model, usage in seen.items() if model not in models} | {requested: total}
            else:
                is_whole = False
        return Total(seen, running.cost_usd if is_whole else None), is_whole

    def _add_main_details(self, session: Session, span: int, total: Total, main: Usage) -> None:
        """`result.usage` has finer counts than `modelUsage`, such as web fetches."""
        model = self._main_model(session, span, main, total)
        model = model if model in total.by_model else best_fit(main, total.by_model) or ""
        if model in total.by_model:
            usage = total.by_model[model]
            finer = Usage(reasoning_tokens=main.reasoning_tokens or None, details=main.details)
            total.by_model = {**total.by_model, model: at_least(usage, finer)}

    def _remember(self, session: Session, message: wire.StreamMessage, running: Total) -> None:
        ledger, models = self.ledger, message.modelUsage or message.model_usage_since_last_result or {}
        if message.total_cost_usd is not None:
            ledger.threads[session.id].reported_cost_usd = dollars(message.total_cost_usd)
        ledger.activate(session.id)
        if running.by_model:
            if session.total is not None:
                self.total_with_input.pop(summed(session.total.by_model).input_tokens or 0, None)
            session.total, session.starts_at_zero = running, False
            self.total_with_input[summed(running.by_model).input_tokens or 0] = session.id
            ledger.set_reported_total(session.id, summed(running.by_model))
        self.take_window(session, models)


_ZERO = Usage(0, 0, 0, 0)


def _step(running: Total, earlier: Total) -> Total | None:
    """The growth of a running total. None if it does not continue the earlier one."""
    if not all(
        model in running.by_model and holds(running.by_model[model], u) for model, u in earlier.by_model.items()
    ):
        return None
    has_costs = running.cost_usd is not None and earlier.cost_usd is not None
    cost = running.cost_usd - earlier.cost_usd if has_costs else None  # type: ignore[operator]
    return Total(growth(running.by_model, earlier.by_model), cost)
