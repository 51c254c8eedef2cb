"""The rules that every Codex surface shares: which snapshots are calls, and which calls are hidden."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import datetime

from shim.accounts.totals import UNKNOWN_MODEL, excess, holds
from shim.call import Call, Context
from shim.providers.codex.counts import SOURCE
from shim.reader import Reader
from shim.usage import UNREPORTED, Usage

_START = "0/0"


@dataclass(slots=True)
class Thread:
    id: str
    span: int
    model: str | None = None
    service_tier: str | None = None
    rerouted_to: str | None = None  # for the running turn
    forked_from: str | None = None
    inherits: bool = False  # its total is known to start above zero
    turn: str | None = None  # the running one
    total: Usage | None = None
    last: Usage | None = None
    seen: dict[str, str] = field(default_factory=dict)  # each total, with the `last` that it first came with
    overflow: int = 0  # what an overflow left in `total_tokens`
    has_records: bool = False
    compaction_starts: int | None = None  # how many calls the ledger had, while one runs
    exec_spans: list[int] = field(default_factory=list)


@dataclass(slots=True)
class Snapshot:
    """A thread's running total and its last call. Codex sends the same one again for many reasons."""

    last: Usage
    total: Usage
    last_surplus: int
    total_surplus: int
    window: int | None


def _size(usage: Usage) -> str:
    prompt, _, _, output, _ = usage.counts
    return f"{prompt or 0}/{output or 0}"


@dataclass
class Threads(Reader):
    threads: dict[str, Thread] = field(default_factory=dict)

    def thread(self, id: str | None, parent: str | None = None) -> Thread:
        id = id or SOURCE
        if id not in self.threads:
            self.ledger.thread(id)
            self.threads[id] = Thread(id, self.ledger.open_span(id))
        if parent is not None and parent != id:
            self.ledger.threads[id].session = self.ledger.threads[parent].session if parent in self.threads else parent
        return self.threads[id]

    def report(self, problems: list[str]) -> None:
        for problem in problems:
            self.ledger.note(problem)

    def hidden_call(self, thread: Thread, key: str) -> None:
        """Something was spent that the input does not show."""
        self.ledger.open_gap(thread.span, key)
        if thread.turn is not None:
            self.ledger.turn(thread.turn, thread.id).short = True

    def start_turn(self, thread: Thread, turn: str) -> None:
        if turn in self.ledger.turn_by_id and self.ledger.turn_by_id[turn].done:
            return
        if thread.turn not in (None, turn) and turn not in self.ledger.turn_by_id and not thread.has_records:
            # The process died. A call is written to the total only after its tools finish.
            self.hidden_call(thread, f"unfinished {thread.turn}")
        thread.turn, thread.rerouted_to = turn, None if turn != thread.turn else thread.rerouted_to
        self.ledger.turn(turn, thread.id)

    def end_turn(self, thread: Thread, turn: str | None, *, interrupted: bool) -> None:
        """A review ends under another id than it began with, so any unknown id ends the running turn."""
        known = self.ledger.turn_by_id.get(turn or "")
        if known is not None and known.done:
            return
        if interrupted:  # a reply that was cut off reports no usage anywhere
            self.hidden_call(thread, f"interrupted {turn}")
        for id in (turn, thread.turn):
            if id in self.ledger.turn_by_id:
                self.ledger.turn_by_id[id].done = True
        thread.turn = thread.compaction_starts = None

    def record(
        self, thread: Thread, id: str | None, usage: Usage, model: str | None, turn: str | None, time: datetime | None
    ) -> bool:
        """A call that comes with its response id. Most come a second time, as a snapshot. False for a repeat."""
        ledger, thread.has_records, fingerprint = self.ledger, True, f"{thread.id}/{_size(usage)}"
        if id in ledger.keys:
            # The app-server shows a review's calls under the parent; their snapshots are still to come.
            if ledger.calls[ledger.keys[id]].thread != thread.id and ledger.first_time(f"{thread.id}/{id}"):
                ledger.twin(fingerprint, named=True)
            return False
        if not usage.input_tokens and not usage.output_tokens:
            self._add(thread, id, UNREPORTED, model, turn, time)
        elif (index := ledger.twin(fingerprint, named=True)) is None:
            self._add(thread, id, usage, model, turn, time)
        elif id is not None:
            ledger.keys[id] = index
            ledger.replace(index, replace(ledger.calls[index], id=id))
        return True

    def _add(
        self, thread: Thread, id: str | None, usage: Usage, model: str | None, turn: str | None, time: datetime | None
    ) -> None:
        ledger = self.ledger
        while thread.exec_spans:  # the calls tell all that exec's totals told
            span = ledger.edit(thread.exec_spans.pop())
            span.total, span.gaps = None, {}
        model = thread.rerouted_to or (thread.model if model in (None, thread.model) else model)
        call = Call(SOURCE, id, model, usage, time, thread.service_tier, thread=thread.id)
        call.turn = thread.turn if turn in (None, thread.turn) else turn
        if thread.compaction_starts is not None:
            call.role = "compaction"
        elif ledger.threads[thread.id].session != thread.id:
            call.role = "subagent"
        ledger.add(call, thread.span, id)

    def has_seen(self, thread: Thread, snapshot: Snapshot) -> bool:
        """After a restart a total can come up again, but hardly with the same `last`."""
        total, last = _size(snapshot.total), f"{_size(snapshot.last)}/{snapshot.last_surplus}"
        return thread.seen.get(total) == last or f"{total}/{last}" in thread.seen

    def snapshot(self, thread: Thread, new: Snapshot, turn: str | None, time: datetime | None, *, own: bool) -> None:
        """`own` is False for a snapshot that was spent before this input began."""
        ledger, total, last = self.ledger, _size(new.total), f"{_size(new.last)}/{new.last_surplus}"
        if total not in thread.seen:
            thread.seen[total] = last
        elif self.has_seen(thread, new):
            return
        else:
            thread.seen[f"{total}/{last}"] = last
        earlier, earlier_last, thread.total, thread.last = thread.total, thread.last, new.total, new.last
        ledger.set_reported_total(thread.id, new.total)
        ledger.set_window(thread.id, new.window or ledger.threads[thread.id].window)
        ledger.close_gap(thread.span, total)
        if total == _START and new.total_surplus:  # on overflow Codex sets the total to the window's size
            thread.overflow = new.total_surplus
            return
        if new.total_surplus and new.total_surplus not in (thread.overflow, new.window):
            ledger.note(
                f"{SOURCE}: the total's total_tokens is {new.total_surplus:+} from its input plus output", "total"
            )

        usage = new.last
        if earlier is not None and usage == earlier_last and holds(new.total, earlier):
            usage = excess(new.total, earlier)  # an incomplete reply leaves `last` as it was
        if not usage.input_tokens and not usage.output_tokens:
            if new.last_surplus > 0:  # after a compaction or a rollback
                ledger.set_context(thread.id, Context(new.last_surplus, estimated=True))
            elif own and not thread.has_records and earlier is not None:
                self._add(thread, None, UNREPORTED, None, turn, time)
            return
        if not own:
            ledger.set_context(thread.id, Call(usage=usage).context)
            ledger.activate(thread.id, time)
            return
        if new.last_surplus and usage is new.last:
            ledger.note(f"{SOURCE}: a call's total_tokens is {new.last_surplus:+} from its input plus output")
        if ledger.twin(f"{thread.id}/{_size(usage)}", named=False) is None:
            self._add(thread, None, usage, None, turn, time)
        if not thread.has_records:
            self._check_start(thread, new.total, usage, is_first=earlier is None)

    def _check_start(self, thread: Thread, total: Usage, call: Usage, *, is_first: bool) -> None:
        """A total less its call should be a total that is known. If not, snapshots are missing or late."""
        before = (
            f"{(total.input_tokens or 0) - (call.input_tokens or 0)}"
            f"/{(total.output_tokens or 0) - (call.output_tokens or 0)}"
        )
        if before == _START or before in thread.seen or not holds(total, call):
            return
        if is_first:
            session = self.ledger.threads[thread.id].session
            relatives = (other for other in self.threads.values() if self.ledger.threads[other.id].session == session)
            if thread.inherits or (session != thread.id and any(before in other.seen for other in relatives)):
                return
            if self.ledger.fresh:
                span = self.ledger.edit(self.ledger.open_span(thread.id))
                span.total = {thread.model or self.ledger.default_model or UNKNOWN_MODEL: excess(total, call)}
                return
        self.ledger.open_gap(thread.span, before)

    def compacted(self, thread: Thread, key: str, *, counted: bool) -> None:
        """A remote compaction's call reaches no total."""
        self.ledger.mark_compaction(thread.id)
        if not counted:
            self.hidden_call(thread, key)
