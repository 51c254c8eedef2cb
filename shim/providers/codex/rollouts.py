"""Rollout files. A fork's file can begin with a copy of its parent's, under new timestamps."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from shim.accounts.totals import excess, holds
from shim.providers.codex.counts import SOURCE, from_token_usage, surplus, with_unknown_of
from shim.providers.codex.threads import Snapshot, Thread, Threads, size_of
from shim.providers.mapping import moment
from shim.usage import UNREPORTED, Usage
from shim_models import codex as wire

_COPYING_TAKES = timedelta(seconds=1)


def _is_uuid7(id: str) -> bool:
    return len(id) == 36 and id[14] == "7"


@dataclass(repr=False, eq=False)
class Rollouts(Threads):
    file_thread: str | None = None
    file_time: datetime | None = None
    ancestors: list[str] = field(default_factory=list)  # whose history may still be coming as a copy
    turn_is_own: bool | None = None  # None if there is no turn id to go by

    def begin_file(self) -> None:
        self.file_thread, self.ancestors, self.turn_is_own = None, [], None

    def take_rollout(self, line: wire.RolloutLine) -> None:
        payload = line.payload
        if payload is None:
            return
        kind = payload.type if line.type == "event_msg" else line.type
        if kind == "session_meta":
            self._session_meta(line, payload)
            return
        thread = self.threads.get(self.file_thread or "") or self.thread(self.file_thread or self.ledger.file)
        if kind == "token_count":
            if payload.info is not None:
                self._token_count(thread, payload.info, moment(line.timestamp))
        elif kind == "token_usage_record":
            self._usage_record(thread, payload, moment(line.timestamp))
        elif kind in ("task_started", "turn_context"):
            thread.model = payload.model or thread.model
            if payload.turn_id is not None:
                self.turn_is_own = self._owns(thread, payload.turn_id)
                if self.turn_is_own is not False:
                    self.start_turn(thread, payload.turn_id)
        elif kind == "thread_settings_applied" and payload.thread_settings is not None:
            thread.service_tier = payload.thread_settings.service_tier
        elif self.turn_is_own is False:
            return
        elif kind in ("task_complete", "turn_aborted"):
            self.end_turn(thread, payload.turn_id, interrupted=kind == "turn_aborted")
        elif kind == "compacted" and self.ledger.first_time(key := f"{thread.id}/{line.timestamp}/compacted"):
            self._compacted(thread, payload, key)

    def _session_meta(self, line: wire.RolloutLine, meta: wire.RolloutLinePayload) -> None:
        time = moment(line.timestamp)
        # A copy is stamped when the fork is made. The ancestor's own file is older.
        if meta.id in self.ancestors and not (time and self.file_time and time < self.file_time):
            self.ancestors += filter(None, [meta.forked_from_id])
            return
        parent, subagent = meta.parent_thread_id, None
        if isinstance(meta.source, wire.SessionSource):
            subagent = meta.source.subagent
        if isinstance(subagent, wire.SubAgentSource) and subagent.thread_spawn is not None:
            parent = parent or subagent.thread_spawn.parent_thread_id
        thread = self.thread(meta.id, parent or (None if subagent is None else f"{meta.id}/parent"))
        thread.has_rollout = True
        thread.forked_from = meta.forked_from_id or thread.forked_from
        thread.inherits |= meta.forked_from_id is not None or meta.history_base is not None
        if thread.id != self.file_thread:
            self.file_thread, self.file_time, self.turn_is_own = thread.id, time, None
        self.ancestors = list(filter(None, [meta.forked_from_id, parent]))

    def _owns(self, thread: Thread, turn: str) -> bool | None:
        """UUIDv7s sort by time, so a turn that is older than its thread is a copy."""
        if thread.forked_from is None and self.ledger.threads[thread.id].session == thread.id:
            return True
        if _is_uuid7(turn) and _is_uuid7(thread.id):
            return turn > thread.id
        known = self.ledger.turn_by_id.get(turn)
        return None if known is None or known.thread == thread.id else False

    def _token_count(self, thread: Thread, info: wire.TokenUsageInfo, time: datetime | None) -> None:
        last, total = info.last_token_usage, info.total_token_usage or info.last_token_usage
        if total is None:
            return
        problems: list[str] = []
        running = from_token_usage(total, problems)
        if last is not None:
            usage = from_token_usage(last, problems)
        elif size_of(running) in thread.seen:
            return
        else:  # the oldest rollouts have only the total
            usage = excess(running, thread.total) if thread.total and holds(running, thread.total) else running
        if info.__pydantic_extra__:
            usage = with_unknown_of(info, usage, problems)
        if problems:
            self.report(problems)
        last_surplus = 0 if last is None else surplus(usage, last.total_tokens)
        new = Snapshot(usage, running, last_surplus, surplus(running, total.total_tokens), info.model_context_window)
        own = self.turn_is_own
        if own is None:
            own = not self._is_copy(thread, new, time)
        if own:
            self.ancestors = []
        self.snapshot(thread, new, None, time, own=own)

    def _is_copy(self, thread: Thread, new: Snapshot, time: datetime | None) -> bool:
        """With no turn ids, a copy is a snapshot that the parent's file has too."""
        if not self.ancestors:
            return False
        known = [self.threads[id] for id in self.ancestors if id in self.threads]
        if known or thread.forked_from is None:
            return any(self.has_seen(ancestor, new) for ancestor in known)
        if time is None or self.file_time is None or time - self.file_time > _COPYING_TAKES:
            return False
        self.ledger.open_gap(thread.span, "perhaps a copy")
        return True

    def _usage_record(self, thread: Thread, record: wire.RolloutLinePayload, time: datetime | None) -> None:
        if self.file_thread is None and record.thread_id is not None:
            self.file_thread = record.thread_id
            thread = self.thread(record.thread_id)
        if record.thread_id not in (None, thread.id):
            return
        usage = UNREPORTED if record.usage is None else self._recorded(record.usage)
        self.ancestors, thread.has_records = [], True
        if not self.record(thread, record.response_id, usage, record.model, record.turn_id, time):
            return
        if record.thread_token_usage is not None:
            self.ledger.set_reported_total(thread.id, self._recorded(record.thread_token_usage))
        if record.turn_token_usage is not None and record.turn_id is not None:
            self.ledger.turn(record.turn_id, thread.id).reported_total = self._recorded(record.turn_token_usage)

    def _recorded(self, counts: wire.TokenUsage) -> Usage:
        problems: list[str] = []
        usage = from_token_usage(counts, problems)
        if surplus(usage, counts.total_tokens):
            problems.append(f"{SOURCE}: a record's total_tokens is not its input plus output")
        if problems:
            self.report(problems)
        return usage

    def _compacted(self, thread: Thread, payload: wire.RolloutLinePayload, key: str) -> None:
        ledger = self.ledger
        index = ledger.keys.get(payload.compaction_response_id or "")
        if index is None and payload.message:  # a local compaction has a summary, and its call came just before
            index = ledger.threads[thread.id].last_call
        if index is not None:
            ledger.replace(index, replace(ledger.calls[index], role="compaction"))
        ledger.set_context(thread.id, None)
        self.compacted(thread, key, counted=index is not None)
