"""The result that ends a turn. Its totals hold the calls that had no frame, and perhaps earlier runs too."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from shim.accounts.totals import (
    UNKNOWN_MODEL,
    assign,
    at_least,
    best_fit,
    by_model,
    completed,
    excess,
    growth,
    holds,
    is_zero,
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
    Session,
    Total,
    base_model,
    without_blank_split,
)
from shim.providers.claude_code.stream import Stream
from shim.providers.mapping import dollars, moment
from shim.providers.sightings import prompt_of, prompt_size
from shim.usage import NOTHING, Usage
from shim_models import anthropic as api
from shim_models import claude_code as wire

_ZERO = Usage(0, 0, 0, 0)


@dataclass(repr=False, eq=False)
class Results(Stream):
    total_with_input: dict[int, str] = field(default_factory=dict)  # to find the session that a fork inherited from

    def take_result(self, message: wire.StreamMessage) -> None:
        ledger, session = self.ledger, self.session(message.session_id)
        counts, problems = message.usage or api.Usage(), list[str]()
        main = anthropic.to_usage(
            SOURCE, counts, problems
        )  # the turn's main loop; `iterations` are only its last call's
        main = without_blank_split(main) if main.input_tokens or main.output_tokens else NOTHING
        running = self.to_total(message.modelUsage or {}, message.total_cost_usd)
        key = f"{message.uuid or session.id}/{main.counts}/{summed(running.by_model).counts}"
        has_new_calls = session.span is not None and bool(ledger.spans[session.span].calls)
        if not ledger.first_time(key) and (message.uuid or not has_new_calls):
            return
        for problem in problems:
            ledger.note(problem)
        if self.file_has_begun and not session.restores_totals:
            session.total = None
        self.file_has_begun = False
        if message.origin is not None and session.span is None and running == session.total:
            self._extra_result(session, main, running)
            return

        self._turn_span(session, message.uuid)
        total = self._spent_since(session, message, replace(running), main)
        index = self._gather(session, main, total)
        left_out = self._refine_calls(session, index, message, main, total or running)
        whole = session.restores_totals or not self._has_untotalled_call(index, main)
        if total is None:
            total, whole = self._proved(session, index, main, running)
        self._add_main(session, index, total, main, is_own=message.origin is None)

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

    def _extra_result(self, session: Session, main: Usage, running: Total) -> None:
        """A background subagent adds a turn, whose result comes last and repeats the totals."""
        ledger = self.ledger
        ledger.turn(str(session.turn), session.id).reported_total = main
        if session.settled and not (span := ledger.spans[session.settled[-1]]).whole and span.turn != session.turn:
            both = (ledger.turn(str(span.turn), session.id).reported_total or NOTHING) + main
            total, span.whole = self._proved(session, session.settled[-1], both, running)
            ledger.edit(session.settled[-1]).total = total.by_model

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
        # A fork inherits another session's total, and in some versions so does the session after a /clear.
        if session.span is not None:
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
        if was_killed if total is None else not holds(summed(total.by_model), calls):
            self.abandon(spans[:-1])
            return last
        for span in spans[1:]:
            ledger.move(ledger.spans[span].calls, spans[0])
            ledger.edit(spans[0]).gaps.update(ledger.spans[span].gaps)
            ledger.edit(span).gaps = {}
        return spans[0]

    def _has_untotalled_call(self, span: int, main: Usage) -> bool:
        """Older versions leave a cut or retried call out of every total, and side calls can hide that."""
        calls = (self.ledger.calls[index] for index in self.ledger.spans[span].calls)
        seen = summed(totalled(call for call in calls if call.role == "main" and not call.passes))
        return (seen.input_tokens or 0) > (main.input_tokens or 0)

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

    def _add_main(self, session: Session, span: int, total: Total, main: Usage, *, is_own: bool) -> None:
        """Add what only `result.usage` has: finer counts, such as web fetches, or more than the totals by model.

        A turn that a background subagent caused is not the result's own, and an earlier total had it.
        """
        known = summed(total.by_model)
        beyond = excess(main, known)
        if not is_own or not main:
            return
        if beyond.input_tokens or beyond.output_tokens:
            self.ledger.note(f"{SOURCE}: a result's usage is above what its modelUsage gained; the larger counts")
        model = self._main_model(session, span, main, total)
        model = model if model in total.by_model else best_fit(main, total.by_model) or model
        details = {key: count for key, count in beyond.details.items() if count or key not in known.details}
        extra = Usage.of((count or None for count in beyond.counts), details)
        usage = completed(total.by_model[model], extra) if model in total.by_model else beyond
        if model in total.by_model or not is_zero(usage):
            total.by_model = {**total.by_model, model: usage}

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


def _step(running: Total, earlier: Total) -> Total | None:
    """The growth of a running total. None if it does not continue the earlier one."""
    if not all(
        model in running.by_model and holds(running.by_model[model], u) for model, u in earlier.by_model.items()
    ):
        return None
    has_costs = running.cost_usd is not None and earlier.cost_usd is not None
    cost = running.cost_usd - earlier.cost_usd if has_costs else None  # type: ignore[operator]
    return Total(growth(running.by_model, earlier.by_model), cost)
