"""The facts that a meter has gathered: calls, the totals that cover them, threads and turns."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal

from shim.accounts.shelf import Shelf
from shim.call import Call, Context
from shim.usage import Usage

MOST_PROBLEMS = 10_000


@dataclass(slots=True)
class Span:
    """Calls that one total of the provider's may cover, such as a turn or a run."""

    thread: str
    turn: str | None = None
    calls: list[int] = field(default_factory=list)
    total: dict[str, Usage] | None = None  # by model
    whole: bool = True  # False if the total is itself a lower bound
    estimates: bool = False  # True if the total may hold guessed output, and the calls' own is to be trusted
    gaps: dict[str, None] = field(default_factory=dict)  # signs of calls that the input does not show
    cost_usd: Decimal | None = None
    time: datetime | None = None
    service_tier: str | None = None
    speed: str | None = None
    region: str | None = None


@dataclass(slots=True)
class ThreadState:
    session: str  # the main thread that it belongs to; its own id, if it is one
    last_call: int | None = None
    gauge: Context | None = None  # the provider's word on the context, where there is no last call
    window: int | None = None
    reported_total: Usage | None = None
    reported_cost_usd: Decimal | None = None
    compactions: list[int] = field(default_factory=list)  # for each, how many calls the ledger had then


@dataclass(slots=True)
class TurnState:
    id: str
    thread: str
    calls: list[int] = field(default_factory=list)
    done: bool = False
    span: int | None = None  # if the turn has a total of its own
    short: bool = False
    reported_total: Usage | None = None


@dataclass
class Ledger:
    """Records refer to each other by position or id, so that the whole can be saved as JSON."""

    fresh: bool = False
    default_model: str | None = None
    calls: Shelf = field(default_factory=Shelf)
    span_of: list[int] = field(default_factory=list)
    keys: dict[str, int] = field(default_factory=dict)  # each name that a call is known by
    seen: dict[str, None] = field(default_factory=dict)  # events other than calls that must count once
    spans: list[Span] = field(default_factory=list)
    threads: dict[str, ThreadState] = field(default_factory=dict)
    turns: list[TurnState] = field(default_factory=list)
    active: str | None = None
    active_time: datetime | None = None
    damaged: bool = False
    problems: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.turn_by_id = {turn.id: turn for turn in self.turns}
        self.version = 0  # grows with every change to a figure
        self.file: str | None = None
        self.line = 0
        # What the books have yet to take in.
        self.posted = 0
        self.replaced: dict[int, tuple[Call, int]] = {}
        self.changed_spans = set(range(len(self.spans)))

    # Calls

    def add(self, call: Call, span: int, key: str | None = None) -> int:
        index, thread, turn = len(self.span_of), call.thread, call.turn
        if call.model is None:
            call.model = self.default_model
        self.calls.loose.append(call)
        self.span_of.append(span)
        self.spans[span].calls.append(index)
        if key is not None:
            self.keys[key] = index
        if thread is not None:
            if turn is not None:
                record = self.turn_by_id.get(turn) or self.turn(turn, thread)
                record.calls.append(index)
            if call.role != "compaction":
                self.threads[thread].last_call = index
                self.activate(thread, call.time)
        for problem in call.problems:
            self.note(problem)
        self.version += 1
        return index

    def replace(self, index: int, call: Call) -> None:
        """Take a better sighting of a call. Its place in the conversation stays."""
        old = self.calls[index]
        call.thread, call.turn = old.thread, old.turn
        call.time, call.model = old.time or call.time, call.model or old.model
        if call != old:
            self._unpost(index)
            self.calls[index] = call
            for problem in call.problems:
                self.note(problem)

    def move(self, indexes: Iterable[int], span: int) -> None:
        moved = dict.fromkeys(index for index in indexes if self.span_of[index] != span)
        for origin in {self.span_of[index] for index in moved}:
            self.spans[origin].calls = [index for index in self.spans[origin].calls if index not in moved]
        for index in moved:
            self._unpost(index)
            self.span_of[index] = span
        self.spans[span].calls.extend(moved)

    def withdraw_last(self) -> None:
        """The last call turned out to be a replay of an earlier run. It still tells the context."""
        index = len(self.calls) - 1
        self._unpost(index)
        self.posted = min(self.posted, index)
        call = self.calls.loose.pop()
        self.spans[self.span_of.pop()].calls.pop()
        if call.turn is not None:
            self.drop_turn(call.turn)
        if call.thread is not None:
            self.set_context(call.thread, call.context)

    def _unpost(self, index: int) -> None:
        if index < self.posted and index not in self.replaced:
            self.replaced[index] = self.calls[index], self.span_of[index]
        self.version += 1

    # Spans

    def open_span(self, thread: str, turn: str | None = None) -> int:
        self.spans.append(Span(thread, turn))
        if turn is not None:
            self.turn(turn, thread).span = len(self.spans) - 1
        return len(self.spans) - 1

    def edit(self, span: int) -> Span:
        """The span, for a change to its total or its gaps."""
        self.changed_spans.add(span)
        self.version += 1
        return self.spans[span]

    def open_gap(self, span: int, key: str) -> None:
        if key not in self.spans[span].gaps:
            self.edit(span).gaps[key] = None

    def close_gap(self, span: int, key: str) -> None:
        if key in self.spans[span].gaps:
            del self.edit(span).gaps[key]

    # Threads and turns

    def thread(self, thread: str, session: str | None = None) -> ThreadState:
        if thread not in self.threads:
            self.threads[thread] = ThreadState(session or thread)
        return self.threads[thread]

    def activate(self, thread: str, time: datetime | None = None) -> None:
        """Make a main thread the one whose context the meter shows, unless another was active later."""
        if self.threads[thread].session != thread:
            return
        if thread != self.active:
            if time is not None and self.active_time is not None and time < self.active_time:
                return
            self.version += self._has_figures(thread) or (self.active is not None and self._has_figures(self.active))
            self.active = thread
        self.active_time = time or self.active_time

    def set_context(self, thread: str, gauge: Context | None) -> None:
        state = self.threads[thread]
        if state.last_call is not None or state.gauge != gauge:
            state.last_call, state.gauge = None, gauge
            self.version += 1

    def set_window(self, thread: str, window: int | None) -> None:
        if self.threads[thread].window != window:
            self.threads[thread].window = window
            self.version += self._has_figures(thread)

    def _has_figures(self, thread: str) -> bool:
        state = self.threads[thread]
        return (state.last_call, state.gauge, state.reported_total) != (None, None, None)

    def set_reported_total(self, thread: str, total: Usage) -> None:
        self.threads[thread].reported_total = total
        self.version += 1

    def mark_compaction(self, thread: str) -> None:
        self.threads[thread].compactions.append(len(self.calls))

    def turn(self, turn: str, thread: str) -> TurnState:
        if turn not in self.turn_by_id:
            self.turns.append(TurnState(turn, thread))
            self.turn_by_id[turn] = self.turns[-1]
        return self.turn_by_id[turn]

    def drop_turn(self, turn: str) -> None:
        """Forget a turn that proved to be a replay. It is among the last, so the search starts there."""
        dropped = self.turn_by_id.pop(turn)
        del self.turns[next(i for i in reversed(range(len(self.turns))) if self.turns[i] is dropped)]

    def first_time(self, key: str) -> bool:
        known = key in self.seen
        self.seen[key] = None
        return not known

    # Problems

    def note(self, problem: str, key: str | None = None) -> None:
        """List a problem once, with the place where it was first met."""
        if len(self.problems) < MOST_PROBLEMS:
            self.problems.setdefault(key or problem, self._placed(problem))
        else:
            self.problems["more"] = f"more problems follow; only the first {MOST_PROBLEMS:,} are listed"

    def damage(self, problem: str) -> None:
        """List input that could not be read. It may have held spend, so every total becomes a lower bound."""
        self.note(problem, self._placed(problem))
        self.version += not self.damaged
        self.damaged = True

    def _placed(self, problem: str) -> str:
        if self.file is None:
            return problem
        return f"{self.file}:{self.line}: {problem}" if self.line else f"{self.file}: {problem}"
