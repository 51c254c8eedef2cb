"""`codex exec --json` gives nothing but the thread's running total at the end of each turn."""

from __future__ import annotations

from dataclasses import dataclass, field

from shim.accounts.totals import UNKNOWN_MODEL, excess, holds, is_zero
from shim.providers.codex.counts import from_token_usage
from shim.providers.codex.threads import Thread, Threads
from shim.usage import NOTHING, UNREPORTED, Usage
from shim_models import codex as wire

_RUNNING, _FAILED, _SUBAGENT = "running", "failed", "subagent"


@dataclass(repr=False, eq=False)
class Exec(Threads):
    exec_thread: str | None = None
    exec_totals: dict[str, Usage] = field(default_factory=dict)
    exec_turns: dict[str, int] = field(default_factory=dict)  # each thread's span that awaits a total

    def take_exec(self, event: wire.ExecEvent) -> None:
        if event.type == "thread.started":
            self.exec_thread = event.thread_id
            return
        thread = self.thread(self.exec_thread)
        if self.ledger.spans[thread.span].calls:
            return  # its rollout was read, which tells more
        if event.type == "turn.started":
            self._turn_span(thread)
        elif event.type == "turn.failed":
            self.ledger.open_gap(thread.span, _FAILED)  # its calls reach the next total, unless it overflowed
        elif event.type == "item.completed" and event.item is not None and event.item.type == "collab_tool_call":
            self.ledger.open_gap(self._turn_span(thread), _SUBAGENT)
        elif event.type == "turn.completed":
            problems: list[str] = []
            self._completed(thread, UNREPORTED if event.usage is None else from_token_usage(event.usage, problems))
            self.report(problems)

    def _turn_span(self, thread: Thread) -> int:
        if thread.id not in self.exec_turns:
            span = self.ledger.open_span(thread.id, f"{thread.id}:{len(thread.exec_spans) + 1}")
            self.ledger.open_gap(span, _RUNNING)
            self.ledger.activate(thread.id)
            self.exec_turns[thread.id] = span
            thread.exec_spans.append(span)
        return self.exec_turns[thread.id]

    def _completed(self, thread: Thread, total: Usage) -> None:
        ledger, is_new = self.ledger, self.ledger.first_time(f"{thread.id}/{total.counts}")
        if not is_new and thread.id not in self.exec_turns:
            return
        span, earlier = ledger.edit(self._turn_span(thread)), self.exec_totals.get(thread.id, NOTHING)
        del self.exec_turns[thread.id]
        if not is_new:
            span.gaps = {}
            thread.exec_spans.pop()
            ledger.drop_turn(str(span.turn))
            return
        ledger.turn(str(span.turn), thread.id).done = True
        if not holds(total, earlier):
            if _FAILED not in ledger.spans[thread.span].gaps:
                return  # an older total, out of order; the turn stays marked as unknown
            earlier = NOTHING  # an overflow set it back to zero
        if not is_zero(total):
            self.exec_totals[thread.id] = total
            ledger.set_reported_total(thread.id, total)
            span.total = {ledger.default_model or UNKNOWN_MODEL: excess(total, earlier)}
            span.whole = _SUBAGENT not in span.gaps
