"""The rules that every Codex surface shares: which snapshots are calls, and which calls are hidden."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import datetime

from shim.accounts.totals import UNKNOWN_MODEL, excess, holds
from shim.call import Call, Context
from shim.providers.codex.counts import SOURCE
from shim.reader import Reader
from shim.usage import UNREPORTED, Usage

_OUTPUT_WEIGHT = 2**26 - 5  # a prime that keeps sizes exact in any JSON reader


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
    last_size: int | None = None
    seen: dict[int, int] = field(default_factory=dict)  # each total, with the `last` that it first came with
    seen_again: dict[str, None] = field(default_factory=dict)  # a total with another `last`
    awaited: list[int] = field(default_factory=list)  # calls that came with an id, and whose snapshot is to come
    has_unnamed_calls: bool = False
    overflow: int = 0  # what an overflow left in `total_tokens`
    has_records: bool = False
    has_rollout: bool = False
    has_turn_events: bool = False  # from the app-server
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


def size_of(usage: Usage) -> int:
    """Input and output in one number, which subtracts as they do. A thread keeps one for each call."""
    prompt, _, _, output, _ = usage.counts
    return (prompt or 0) + (output or 0) * _OUTPUT_WEIGHT


@dataclass(repr=False, eq=False)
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
        if known is not None and known.done and turn != thread.turn:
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
        ledger, size = self.ledger, size_of(usage)
        if id in ledger.keys:
            # The app-server shows a review's calls under the parent; their snapshots are still to come.
            if ledger.calls[ledger.keys[id]].thread != thread.id and ledger.first_time(f"{thread.id}/{id}"):
                thread.awaited.append(size)
            return False
        if thread.has_unnamed_calls and id is not None and turn in ledger.turn_by_id:
            for index in ledger.turn_by_id[turn].calls:  # another surface may have shown its snapshot first
                if (known := ledger.calls[index]).id is None and size_of(known.usage) == size:
                    ledger.keys[id] = index
                    ledger.replace(index, replace(known, id=id))
                    return True
        self._add(thread, id, usage if size else UNREPORTED, model, turn, time)
        thread.awaited.append(size)
        return True

    def _add(
        self, thread: Thread, id: str | None, usage: Usage, model: str | None, turn: str | None, time: datetime | None
    ) -> None:
        ledger = self.ledger
        while thread.exec_spans:  # the calls tell all that exec's totals told
            span = ledger.edit(thread.exec_spans.pop())
            span.total, span.gaps = None, {}
        call = Call(SOURCE, id, thread.rerouted_to or model or thread.model, usage, time, thread.service_tier)
        call.thread, call.turn = thread.id, turn or thread.turn
        if thread.compaction_starts is not None:
            call.role = "compaction"
        elif ledger.threads[thread.id].session != thread.id:
            call.role = "subagent"
        ledger.add(call, thread.span, id)

    def has_seen(self, thread: Thread, snapshot: Snapshot) -> bool:
        """After a restart a total can come up again, but hardly with the same `last`."""
        total, last = size_of(snapshot.total), size_of(snapshot.last) or -snapshot.last_surplus
        return thread.seen.get(total) == last or f"{total}/{last}" in thread.seen_again

    def snapshot(self, thread: Thread, new: Snapshot, turn: str | None, time: datetime | None, *, own: bool) -> None:
        """`own` is False for a snapshot that was spent before this input began."""
        ledger, usage, total, size = self.ledger, new.last, size_of(new.total), size_of(new.last)
        if total not in thread.seen:
            thread.seen[total] = size or -new.last_surplus
        elif self.has_seen(thread, new):
            return
        else:
            thread.seen_again[f"{total}/{size or -new.last_surplus}"] = None
        earlier, earlier_size, thread.total, thread.last_size = thread.total, thread.last_size, new.total, size
        ledger.set_reported_total(thread.id, new.total)
        if new.window:
            ledger.set_window(thread.id, new.window)
        if ledger.spans[thread.span].gaps:
            ledger.close_gap(thread.span, str(total))  # it came late
        if new.total_surplus and not total:  # on overflow Codex sets the total to the window's size
            thread.overflow = new.total_surplus
            return
        if new.total_surplus and new.total_surplus not in (thread.overflow, new.window):
            ledger.note(f"{SOURCE}: a running total's total_tokens is {new.total_surplus:+} from input plus output")
        if size and new.last_surplus:
            ledger.note(f"{SOURCE}: a call's total_tokens is {new.last_surplus:+} from input plus output")

        # An incomplete reply makes the total grow, and leaves `last` as it was.
        if (
            size == earlier_size
            and earlier is not None
            and total - size_of(earlier) != size
            and holds(new.total, earlier)
        ):
            usage = excess(new.total, earlier) if total - size not in thread.seen or not size else usage
            size = size_of(usage)
        if not size and new.last_surplus > 0:  # after a compaction or a rollback
            ledger.set_context(thread.id, Context(new.last_surplus, estimated=True))
        elif not own:
            ledger.set_context(thread.id, Call(usage=usage).context)
            ledger.activate(thread.id, time)
        elif size in thread.awaited:
            thread.awaited.remove(size)
        elif size or earlier is not None:
            self._add(thread, None, usage if size else UNREPORTED, None, turn, time)
            thread.has_unnamed_calls = True
            if total != size and total - size not in thread.seen and holds(new.total, usage):
                self._unexplained(thread, excess(new.total, usage), is_first=earlier is None)

    def _unexplained(self, thread: Thread, before: Usage, *, is_first: bool) -> None:
        """A total less its call is no total that was seen: it is inherited, or snapshots are missing or late."""
        ledger, session = self.ledger, self.ledger.threads[thread.id].session
        if is_first and (thread.inherits or session != thread.id):
            return
        if is_first and ledger.fresh:
            ledger.edit(ledger.open_span(thread.id)).total = {
                thread.model or ledger.default_model or UNKNOWN_MODEL: before
            }
        else:
            ledger.open_gap(thread.span, str(size_of(before)))

    def compacted(self, thread: Thread, key: str, *, counted: bool) -> None:
        """A remote compaction's call reaches no total."""
        self.ledger.mark_compaction(thread.id)
        if not counted:
            self.hidden_call(thread, key)
