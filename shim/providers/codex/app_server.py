"""The app-server's notifications. A host may pass on all of them, or only those with usage."""

from __future__ import annotations

from dataclasses import dataclass, field

from shim.providers.codex.counts import SOURCE, from_breakdown, surplus, with_unknown_of
from shim.providers.codex.threads import Snapshot, Thread, Threads
from shim.providers.mapping import from_epoch
from shim.usage import UNREPORTED
from shim_models import codex as wire


@dataclass(repr=False, eq=False)
class AppServer(Threads):
    has_turn_starts: bool = False
    announced: dict[str, None] = field(default_factory=dict)  # threads that the host opened
    just_opened: dict[str, bool] = field(default_factory=dict)  # each with whether it is known to have a history

    def take_message(self, message: wire.AppServerMessage) -> None:
        method, params = message.method, message.params
        if message.result is not None and message.result.thread is not None:
            thread = self._announce(message.result.thread)
            thread.model, thread.service_tier = (message.result.model or thread.model, message.result.serviceTier)
            self.just_opened[thread.id] = bool(message.result.thread.forkedFromId or message.result.thread.turns)
        elif params is None:
            return
        elif method == "thread/tokenUsage/updated":
            self._token_usage(message, params)
        elif method == "rawResponse/completed":
            self._raw_response(message, params)
        elif method == "thread/started" and params.thread is not None:
            if (id := self._announce(params.thread).id) in self.just_opened and not self.just_opened[id]:
                del self.just_opened[id]  # a resume is not announced, so this thread is new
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
        is_new_thread, thread = params.threadId not in self.threads, self._thread(params.threadId)
        own, turn = not self._is_replay(thread, new, params.turnId), self._turn_id(thread, params.turnId)
        if is_new_thread and not own:  # only a thread that the host opened is replayed
            self.ledger.threads[thread.id].session = thread.id
        self.snapshot(thread, new, turn, from_epoch((message.emittedAtMs or 0) / 1000), own=own)
        if not self.has_turn_starts and turn in self.ledger.turn_by_id:
            self.ledger.turn_by_id[turn].done = True  # nothing else will say so

    def _is_replay(self, thread: Thread, new: Snapshot, turn: str | None) -> bool:
        """A resume or a fork sends the last snapshot again, under a turn that did not run here."""
        known = self.ledger.turn_by_id.get(turn or "")
        if turn is None or thread.turn is not None or (known is not None and known.thread == thread.id):
            return False
        has_history = self.just_opened.pop(thread.id, None)
        if has_history or (known is not None and thread.total is None and self._is_fork_of(known.thread, new)):
            return True
        is_first_of_many = thread.total is None and new.total.counts != new.last.counts and not self.ledger.fresh
        return is_first_of_many and (has_history is not None or self.has_turn_starts)

    def _is_fork_of(self, parent: str, new: Snapshot) -> bool:
        return self.has_turn_starts and self.has_seen(self.threads[parent], new)

    def _turn_id(self, thread: Thread, turn: str | None) -> str | None:
        """Codex's turn ids are unique, but a host that numbers them itself may use one in two threads."""
        known = self.ledger.turn_by_id.get(turn or "")
        return turn if known is None or known.thread == thread.id else f"{thread.id}/{turn}"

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
        id = self._turn_id(thread, turn.id)
        if starts and id is not None:
            if not thread.has_turn_events and not self.ledger.fresh:
                self._withdraw_replay(thread, id)
            if id in self.ledger.turn_by_id and not thread.has_turn_events:
                self.ledger.turn_by_id[id].done = False
            thread.inherits |= self.just_opened.pop(thread.id, None) is not None
            self.has_turn_starts = True
            self.start_turn(thread, id)
        elif not starts:
            self.end_turn(thread, id, interrupted=turn.status == "interrupted")
        thread.has_turn_events = True

    def _withdraw_replay(self, thread: Thread, turn: str) -> None:
        """A thread's first turn starts. A lone snapshot before it, from a turn that never ended here, was a replay."""
        ledger = self.ledger
        if ledger.spans[thread.span].calls == [len(ledger.calls) - 1]:
            call = ledger.calls[-1]
            if call.id is None and call.turn not in (None, turn) and not thread.has_rollout:
                ledger.withdraw_last()
                ledger.edit(thread.span).gaps = {}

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
