"""The Agent Client Protocol. An agent shows no calls: only a context gauge and, perhaps, totals."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import reduce
from typing import Any, ClassVar

from shim.accounts.totals import UNKNOWN_MODEL, at_least, by_model, excess, growth, holds, is_zero, summed
from shim.call import Context
from shim.providers.mapping import Details, checked, dollars, keep_unmapped
from shim.providers.validation import Validator, camel_case
from shim.reader import Reader, fields_of
from shim.usage import NOTHING, UNREPORTED, Usage
from shim_models import acp as wire

SOURCE = "acp"
_VALIDATOR = Validator(SOURCE, wire.Message)
_UPDATES = ("usage_update", "token_usage", "state_update")
_SNAKE_CASE = {"session_id", "session_update", "stop_reason"}
_NO_SPEND_YET = "no spend reported"


def to_usage(counts: wire.Usage | wire.CumulativeUsage, problems: list[str]) -> Usage:
    """Agents differ on whether the cache is inside the input, and thoughts inside the output. The total tells."""
    details: Details = {}
    if counts.__pydantic_extra__:
        keep_unmapped(details, problems, SOURCE, counts.model_copy(update={"models": None}))
    prompt, read, write = counts.inputTokens, counts.cachedReadTokens, counts.cachedWriteTokens
    output, thoughts, total = counts.outputTokens, counts.thoughtTokens, counts.totalTokens
    if prompt is not None and output is not None:
        cached, thinking = (read or 0) + (write or 0), thoughts or 0
        beyond = None if total is None else total - prompt - output
        if cached > prompt or beyond in (cached, cached + thinking):
            prompt += cached
        if thinking > output or total == prompt + output + thinking:
            output += thinking
    return checked(SOURCE, problems, prompt, read, write, output, thoughts, details, total, "totalTokens")


def _as_message(event: object) -> object:
    """An SDK hands its host the parts of a message. Put them back in their envelope."""
    if isinstance(event, dict) and not _SNAKE_CASE.isdisjoint(event):
        event = camel_case(event)
    fields = fields_of(event)
    if "update" in fields:
        return {"method": "session/update", "params": event}
    if "sessionUpdate" in fields or "session_update" in fields:
        return {"method": "session/update", "params": {"update": event}}
    return {"result": event} if "stopReason" in fields or "stop_reason" in fields or "usage" in fields else event


@dataclass(slots=True)
class Session:
    id: str
    span: int | None = None  # of the latest turn
    running: bool = False
    prompted: bool = False  # else its turn was opened by a gauge that came before any prompt
    turns: int = 0
    inherits: bool = False  # it was loaded, so its first running total holds earlier runs
    cost_span: int | None = None  # holds the running cost, which belongs to no one turn
    cumulative: dict[str, Usage] | None = None
    # Each way to report spend, with its sum. They describe the same tokens, so the largest counts.
    reports: dict[str, Usage] = field(default_factory=dict)


@dataclass(repr=False, eq=False)
class AcpReader(Reader):
    source: ClassVar[str] = SOURCE

    sessions: dict[str, Session] = field(default_factory=dict)
    prompts: dict[str, str] = field(default_factory=dict)  # request id to session
    latest: str = SOURCE

    def passes_over(self, event: dict[str, Any]) -> bool:
        try:
            return event["params"]["update"]["sessionUpdate"] not in _UPDATES
        except (KeyError, TypeError):
            return False

    def take(self, event: object) -> None:
        message = _VALIDATOR.from_value(_as_message(event))
        params, result = message.params, message.result
        request = None if message.id is None else ascii(message.id)[:64]
        if result is not None:
            if result.stopReason is not None or result.usage is not None:
                self._end_turn(self._session(self.prompts.get(request or "")), result.usage, request)
        elif params is None:
            return
        elif message.method == "session/prompt":
            session = self._session(params.sessionId)
            if request is not None:
                self.prompts[request] = session.id
            if request is None or self.ledger.first_time(f"{session.id}/{request}"):
                if session.prompted or not session.running:
                    self._start_turn(session)
                session.prompted = True
        elif message.method in ("session/load", "session/resume"):
            self._session(params.sessionId).inherits = True
        elif (update := params.update) is not None:
            if update.sessionUpdate == "usage_update":
                self._update(self._session(params.sessionId), update)
            elif update.sessionUpdate == "token_usage" and update.usage is not None:
                session = self._session(params.sessionId)
                self._count(session, "updates", {update.model or UNKNOWN_MODEL: self._mapped(update.usage)})
                self._keep_unknown(session, update)
            elif update.sessionUpdate == "state_update" and update.state == "idle":
                session = self._session(params.sessionId)
                if session.running or update.usage is not None:
                    self._end_turn(session, update.usage, None)

    def _session(self, id: str | None) -> Session:
        self.latest = id or self.latest
        if self.latest not in self.sessions:
            self.sessions[self.latest] = Session(self.latest)
            self.ledger.thread(self.latest)
        return self.sessions[self.latest]

    def _start_turn(self, session: Session) -> int:
        session.turns += 1
        session.running = True
        session.span = self.ledger.open_span(session.id, f"{session.id}:{session.turns}")
        self.ledger.open_gap(session.span, _NO_SPEND_YET)
        self.ledger.activate(session.id)
        return session.span

    def _end_turn(self, session: Session, counts: wire.Usage | None, request: str | None) -> None:
        ledger, usage = self.ledger, None if counts is None else self._mapped(counts)
        if request is not None and not ledger.first_time(f"{session.id}/{request}/{usage and usage.counts}"):
            return
        span = session.span if session.running and session.span is not None else self._start_turn(session)
        session.running = False
        turn = ledger.turn(str(ledger.spans[span].turn), session.id)
        turn.done, turn.reported_total = True, usage
        if usage is not None and usage is not UNREPORTED:
            self._count(session, "turns", {UNKNOWN_MODEL: usage})

    def _update(self, session: Session, update: wire.Update) -> None:
        ledger = self.ledger
        if update.used is not None:
            ledger.set_context(session.id, Context(update.used) if update.used else None)
        if update.size is not None:
            ledger.set_window(session.id, update.size or None)
        if update.cost is not None and update.cost.currency == "USD":
            ledger.threads[session.id].reported_cost_usd = dollars(update.cost.amount)
            if not session.inherits:
                session.cost_span = ledger.open_span(session.id) if session.cost_span is None else session.cost_span
                ledger.edit(session.cost_span).cost_usd = dollars(update.cost.amount)
        elif update.cost is not None:
            ledger.note(f"{SOURCE}: cost.currency is not USD, so the agent's own cost is left out")
        ledger.activate(session.id)
        if update.cumulativeUsage is not None:
            self._running_total(session, update.cumulativeUsage)
        elif session.turns == 0:
            self._start_turn(session)  # the gauge shows that something was spent
        self._keep_unknown(session, update)

    def _keep_unknown(self, session: Session, update: wire.Update) -> None:
        """An unknown count beside the gauge may be a gauge too, so it is kept as sent and never added up."""
        details: Details = {}
        problems: list[str] = []
        keep_unmapped(details, problems, SOURCE, update)
        for problem in problems:
            self.ledger.note(problem)
        if details:
            total = self.ledger.threads[session.id].reported_total or UNREPORTED
            self.ledger.set_reported_total(
                session.id, Usage.of(total.counts, {**total.details, **details}, total.partial)
            )

    def _running_total(self, session: Session, counts: wire.CumulativeUsage) -> None:
        total = self._mapped(counts)
        split = [(e.model or UNKNOWN_MODEL, self._mapped(e.usage)) for e in counts.models or () if e.usage is not None]
        unsplit = excess(total, summed(by_model(split)))
        cumulative = by_model([*split, *([] if split and is_zero(unsplit) else [(UNKNOWN_MODEL, unsplit)])])
        earlier = session.cumulative
        if not self.ledger.first_time(f"{session.id}/{total.counts}/{counts.totalTokens}"):
            return
        self.ledger.set_reported_total(session.id, total)
        if earlier is not None and not holds(total, summed(earlier)):
            self.ledger.open_gap(self.ledger.open_span(session.id), "it came late, or the total started again")
            return
        session.cumulative = cumulative
        if earlier is None and session.inherits:
            if session.running and session.span is not None:  # it holds some of this turn too
                self.ledger.edit(session.span).whole = False
            return
        steps, step = growth(cumulative, earlier or {}), excess(total, summed(earlier or {}))
        is_split = summed(steps).total_tokens == step.total_tokens
        self._count(session, "running total", steps if is_split else {} if is_zero(step) else {UNKNOWN_MODEL: step})

    def _count(self, session: Session, way: str, report: dict[str, Usage]) -> None:
        """Add to the latest turn whatever `report` shows that the other ways have not shown already."""
        before = reduce(at_least, session.reports.values(), NOTHING)
        session.reports[way] = session.reports.get(way, NOTHING) + summed(report)
        if len(session.reports) > 1:
            new = excess(reduce(at_least, session.reports.values()), before)
            if new.total_tokens != summed(report).total_tokens:
                report = {} if is_zero(new) else {UNKNOWN_MODEL: new}
        default = self.ledger.default_model or UNKNOWN_MODEL
        named = ((default if model == UNKNOWN_MODEL else model, usage) for model, usage in report.items())
        span = self.ledger.edit(self._start_turn(session) if session.span is None else session.span)
        span.total = by_model([*(span.total or {}).items(), *named])

    def _mapped(self, counts: wire.Usage | wire.CumulativeUsage) -> Usage:
        problems: list[str] = []
        usage = to_usage(counts, problems)
        for problem in problems:
            self.ledger.note(problem)
        return usage


READER = AcpReader
