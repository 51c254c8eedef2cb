"""The app-server's notifications. A host may pass on all of them, or only those with usage."""

from __future__ import annotations

from dataclasses import dataclass, field

from shim.providers.codex.counts import SOURCE, from_breakdown, surplus, with_unknown_of
from shim.providers.codex.threads import Snapshot, Thread, Threads
from shim.providers.mapping import from_epoch
from shim.usage import UNREPORTED
from shim_models import codex as wire


@dataclass
class AppServer(Threads):
    has_turn_events: bool = False
    announced: dict[str, None] = field(default_factory=dict)  # threads that the host opened
    replaying: dict[str, None] = field(default_factory=dict)  # just opened: their next snapshot is an old one
    replayed_turn: dict[str, str | None] = field(default_factory=dict)

    def take_message(self, message: wire.AppServerMessage) -> None:
        method, params = message.method, message.params
        if message.result is not None and message.result.thread is not None:
            thread = self._announce(message.result.thread)
            thread.model, thread.service_tier = (message.result.model or thread.model, message.result.serviceTier)
            self.replaying[thread.id] = None
        elif params is None:
            return
        elif method == "thread/tokenUsage/updated":
            self._token_usage(message, params)
        elif method == "rawResponse/completed":
            self._raw_response(message, params)
        elif method == "thread/started" and params.thread is not None:
            self.replaying.pop(self._announce(params.thread).id, None)
        elif method in ("turn/started", "turn/completed") and params.turn is not None:
            self._turn(params.threadId, params.turn, starts=method == "turn/started")
        elif method in ("item/started", "item/completed") and params.item is not None:
            self._item(self._thread(params.threadId), params.item, starts=method == "item/started")
        elif method == "model/rerouted":
            self._thread(params.threadId).rerouted_to = params.toModel
        elif method == "thread/settings/updated" and (settings := params.threadSettings) is not None:
            thread = self._thread(params.threadId)
            thread.model, thread.service_tier = settings.model or thread.model, settings.serviceTier

    def _announce(self, info: wire.Thread) -> Thread:
        thread = self.thread(info.id, info.parentThreadId)
        thread.model = info.model or thread.model
        if info.parentThreadId is None:
            self.announced[thread.id] = None
            self.ledger.threads[thread.id].session = thread.id
        return thread

    def _thread(self, id: str | None) -> Thread:
        """Subagents share the connection, and are the threads that nothing announces."""
        if id in self.threads or not self.announced:
            return self.thread(id)
        parent = self.threads.get(self.ledger.active or "") or self.threads[next(reversed(self.announced))]
        thread = self.thread(id, parent.id)
        thread.model, thread.service_tier = parent.model, parent.service_tier
        return thread

    def _token_usage(self, message: wire.AppServerMessage, params: wire.AppServerMessageParams) -> None:
        counts, problems = params.tokenUsage, list[str]()
        if counts is None or (counts.last or counts.total) is None:
            self.ledger.damage(f"{SOURCE}: params.tokenUsage has neither last nor total")
            return
        last, total = counts.last or counts.total, counts.total or counts.last
        assert last is not None and total is not None
        usage, running = from_breakdown(last, problems), from_breakdown(total, problems)
        if counts.__pydantic_extra__:
            usage = with_unknown_of(counts, usage, problems)
        self.report(problems)
        new = Snapshot(
            usage,
            running,
            surplus(usage, last.totalTokens),
            surplus(running, total.totalTokens),
            counts.modelContextWindow,
        )
        is_new_thread, thread, turn = (
            params.threadId not in self.threads,
            self._thread(params.threadId),
            params.turnId,
        )
        known = self.ledger.turn_by_id.get(turn or "")
        own = known is not None and known.thread == thread.id
        if not own and self.replaying.pop(thread.id, False) is False:
            # After a replay, a turn that was running when the host joined goes on.
            own = not self.has_turn_events or (
                thread.id in self.replayed_turn and self.replayed_turn[thread.id] == turn
            )
        if not own and not self.has_seen(thread, new):
            self.replayed_turn[thread.id] = turn
            if is_new_thread:  # only a thread that the host opened is replayed
                self.ledger.threads[thread.id].session = thread.id
        self.snapshot(thread, new, turn, from_epoch((message.emittedAtMs or 0) / 1000), own=own)

    def _raw_response(self, message: wire.AppServerMessage, params: wire.AppServerMessageParams) -> None:
        problems: list[str] = []
        usage = UNREPORTED if params.usage is None else from_breakdown(params.usage, problems)
        if params.usage is not None and surplus(usage, params.usage.totalTokens):
            problems.append(f"{SOURCE}: params.usage.totalTokens is not input plus output")
        self.report(problems)
        time, thread = from_epoch((message.emittedAtMs or 0) / 1000), self._thread(params.threadId)
        self.record(thread, params.responseId, usage, None, params.turnId, time)

    def _turn(self, thread_id: str | None, turn: wire.Turn, *, starts: bool) -> None:
        thread = self._thread(thread_id)
        if starts and turn.id is not None:
            if not self.has_turn_events:
                self._withdraw_replay(thread, turn.id)
            thread.inherits |= self.replaying.pop(thread.id, False) is None
            self.start_turn(thread, turn.id)
        elif not starts:
            self.end_turn(thread, turn.id, interrupted=turn.status == "interrupted")
        self.has_turn_events = True

    def _withdraw_replay(self, thread: Thread, turn: str) -> None:
        """The first turn event shows that a lone snapshot before it, from a turn never run here, was a replay."""
        calls = self.ledger.spans[thread.span].calls
        if (
            calls == [len(self.ledger.calls) - 1]
            and self.ledger.calls[-1].id is None
            and self.ledger.calls[-1].turn != turn
        ):
            self.ledger.withdraw_last()
            self.ledger.edit(thread.span).gaps = {}

    def _item(self, thread: Thread, item: wire.ThreadItem, *, starts: bool) -> None:
        ledger = self.ledger
        if item.type == "contextCompaction" and (item.id is None or ledger.first_time(f"{item.id}/{starts}")):
            if not starts:
                since = len(ledger.calls) if thread.compaction_starts is None else thread.compaction_starts
                counted = any(call.role == "compaction" and call.thread == thread.id for call in ledger.calls[since:])
                self.compacted(thread, f"compaction {item.id}", counted=counted)
            thread.compaction_starts = len(ledger.calls) if starts else None
        elif item.type == "exitedReviewMode" and (item.id is None or ledger.first_time(item.id)):
            turn = ledger.turn_by_id.get((ledger.calls and ledger.calls[-1].turn) or "")
            if turn is None or turn.done or turn.thread != thread.id:
                self.hidden_call(thread, f"review {item.id}")  # its calls show only as raw responses
        elif item.type == "subAgentActivity" or (item.type == "collabAgentToolCall" and item.tool == "spawnAgent"):
            for id in (item.agentThreadId, *(item.receiverThreadIds or ())):
                if id is not None and id not in self.announced:
                    is_new = id not in self.threads
                    child = self.thread(id, thread.id if is_new or ledger.threads[id].session == id else None)
                    child.model = item.model or child.model or thread.model
