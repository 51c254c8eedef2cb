"""What is remembered of each Claude Code session, and how its calls reach the ledger."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal

from shim.accounts.totals import by_model
from shim.call import Call
from shim.providers import anthropic
from shim.providers.mapping import Details, add_lifetimes, checked, dollars, keep_unmapped
from shim.providers.sightings import earlier_sighting, is_final, prompt_of
from shim.reader import Reader
from shim.usage import UNREPORTED, Usage
from shim_models import anthropic as api
from shim_models import claude_code as wire

SOURCE = "claude-code"
SYNTHETIC = "<synthetic>"


@dataclass(slots=True)
class Total:
    """One of the CLI's totals."""

    by_model: dict[str, Usage] = field(default_factory=dict)
    cost_usd: Decimal | None = None


@dataclass(slots=True)
class Session:
    id: str
    span: int | None = None  # of the calls that no total covers yet
    turn: str | None = None

    # From the stream
    model: str | None = None  # as requested
    starts_at_zero: bool = False  # its next running total holds no earlier run
    restores_totals: bool = True
    total: Total | None = None
    unfinished: list[int] = field(default_factory=list)  # spans of earlier turns that await a result
    settled: list[int] = field(default_factory=list)
    streaming: dict[str, Call] = field(default_factory=dict)  # by thread

    # From transcripts
    logged: bool = False
    prompts: list[tuple[datetime, str]] = field(default_factory=list)
    copied_from: list[str] = field(default_factory=list)
    run: int | None = None
    uncovered_since: datetime | None = None  # of the first call after its last total


@dataclass(slots=True)
class Run:
    """Sessions whose totals continue one another, through resumes and forks."""

    span: int
    since: datetime | None = None
    logged: dict[int, Total] = field(default_factory=dict)  # the largest, by the time at which it was zero
    streamed: Total = field(default_factory=Total)
    sessions: list[str] = field(default_factory=list)


def base_model(requested: str) -> str:
    """`claude-opus-4-8[1m]` is served as `claude-opus-4-8`."""
    return (requested.partition("[")[0] or requested).encode(errors="replace").decode()


def model_usage(counts: wire.ModelUsage, problems: list[str]) -> Usage:
    details: Details = {}
    add_lifetimes(details, counts.cacheCreationEphemeral5mInputTokens, counts.cacheCreationEphemeral1hInputTokens)
    if (count := counts.webSearchRequests) is not None:
        details["tool.web_search"] = count
    if counts.__pydantic_extra__:
        keep_unmapped(details, problems, SOURCE, counts)
    prompt, read, write = counts.inputTokens, counts.cacheReadInputTokens, counts.cacheCreationInputTokens
    if prompt is not None:
        prompt += (read or 0) + (write or 0)
    output, thinking = counts.outputTokens, counts.thinkingTokens
    return without_blank_split(checked(SOURCE, problems, prompt, read, write, output, thinking, details))


def without_blank_split(usage: Usage) -> Usage:
    """Where a gateway does not split cache writes by lifetime, Claude Code writes 0 for both."""
    details = usage.details
    if not usage.cache_write_tokens or not details.get("cache_write.5m") == details.get("cache_write.1h") == 0:
        return usage
    rest = {key: count for key, count in details.items() if not key.startswith("cache_write.")}
    return Usage.of(usage.counts, rest, usage.partial)


def to_call(id: str | None, model: str | None, counts: api.Usage | None) -> Call:
    call = anthropic.usage_to_call(SOURCE, id, model, counts)
    prompt, _, _, output, _ = call.usage.counts
    if not prompt and not output:
        call.usage = UNREPORTED  # a gateway's frame, or a copy that a fork zeroed
    elif not prompt:
        call.usage = Usage(output_tokens=output, reasoning_tokens=call.usage.reasoning_tokens, partial=["input_tokens"])
    elif (
        counts
        and (split := counts.cache_creation)
        and not (split.ephemeral_5m_input_tokens or split.ephemeral_1h_input_tokens)
    ):
        call.usage = without_blank_split(call.usage)
    return call


def _quality(call: Call) -> tuple[bool, bool, int, int]:
    prompt, _, _, output, _ = call.usage.counts
    return bool(prompt), is_final(call), output or 0, prompt or 0


@dataclass(repr=False, eq=False)
class Sessions(Reader):
    sessions: dict[str, Session] = field(default_factory=dict)
    latest: str = SOURCE
    late_name: str | None = None  # of the session whose first events had no id
    unpaired: dict[str, tuple[int, ...]] = field(default_factory=dict)
    prompted: bool = False  # a prompt or a tool result has come since the last frame

    def session(self, id: str | None) -> Session:
        if self.latest == SOURCE and self.late_name is None and SOURCE in self.sessions and id not in self.sessions:
            self.late_name = id
        self.latest = SOURCE if id == self.late_name is not None else id or self.latest
        session = self.sessions.get(self.latest)
        if session is None:
            session = self.sessions[self.latest] = Session(self.latest, starts_at_zero=self.ledger.fresh)
            self.ledger.thread(session.id)
        return session

    def to_total(self, models: dict[str, wire.ModelUsage], cost: float | None) -> Total:
        problems: list[str] = []
        usages = ((base_model(model), model_usage(counts, problems)) for model, counts in models.items())
        totals = by_model((model, usage) for model, usage in usages if usage is not UNREPORTED)
        for problem in problems:
            self.ledger.note(problem)
        costs = [dollars(counts.costUSD) for counts in models.values()]
        return Total(totals, sum(filter(None, costs), Decimal()) if costs and None not in costs else dollars(cost))

    def take_window(self, session: Session, models: dict[str, wire.ModelUsage]) -> None:
        """Totals go by the requested model, whose `[1m]` suffix changes the window."""
        last = self.ledger.threads[session.id].last_call
        served = None if last is None else self.ledger.calls[last].model
        names = [name for name in models if name == session.model] or [n for n in models if base_model(n) == served]
        for name in (names or models) if len(names or models) == 1 else ():
            if window := models[name].contextWindow:
                self.ledger.set_window(session.id, window)

    def subagent_thread(self, session: Session, agent: str | None) -> str:
        thread = agent or f"{session.id}/subagent"
        self.ledger.thread(thread, session.id)
        return thread

    def match(self, key: str | None, call: Call) -> int | None:
        """If the call is known, keep its best sighting and return its place."""
        index, follows = None, not self.prompted
        self.prompted = self.prompted and not call.usage.input_tokens  # a blank frame does not tell whose it is
        if key in self.ledger.keys:
            index = earlier_sighting(self.ledger, key, call, may_grow=follows or is_final(call), follows=follows)
        if index is None and call.role == "subagent" and (prompt := prompt_of(call)):
            # A subagent's last call also comes without its id, in the result of the tool that ran it.
            index = self._twin(prompt, named=call.id is not None)
            if index is not None and key is not None:
                self.ledger.keys[key] = index
        if index is not None:
            self.improve(index, call)
        return index

    def _twin(self, prompt: str, *, named: bool) -> int | None:
        """Pair the two reports of a call. If the other has not come, this one waits, as the ledger's next call."""
        own, other = (f"+{prompt}", prompt) if named else (prompt, f"+{prompt}")
        waiting = self.unpaired.pop(other, None)
        if waiting is None:
            self.unpaired[own] = (*self.unpaired.get(own, ()), len(self.ledger.calls))
            return None
        if len(waiting) > 1:
            self.unpaired[other] = waiting[:-1]
        return waiting[-1]

    def improve(self, index: int, call: Call) -> None:
        known = self.ledger.calls[index]
        call.id = call.id or known.id
        if _quality(call) > _quality(known) or (known.id is None and call.id and _quality(call) == _quality(known)):
            call.role = known.role
            self.ledger.replace(index, call)
        elif known.id is None and call.id is not None:
            self.ledger.replace(index, replace(known, id=call.id, model=call.model))

    def last_subagent_call(self, result: wire.AgentOutput | None) -> tuple[str, Call] | None:
        """The call that a subagent's tool result reports, and a key for it. It is the last call, not a total."""
        if result is None or result.usage is None or result.agentId is None:
            return None
        call = to_call(None, result.resolvedModel and base_model(result.resolvedModel), result.usage)
        call.role = "subagent"
        return None if call.usage is UNREPORTED else (f"{result.agentId}/{prompt_of(call)}", call)
