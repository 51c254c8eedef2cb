from typing import Any

from shim.drift.spec import Event, Spec

_CAMEL = ("inputTokens", "cachedInputTokens", "cacheWriteInputTokens", "outputTokens", "reasoningOutputTokens")
_SNAKE = ("input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens", "reasoning_output_tokens")
_TURN = {"threadId": "thread", "turnId": "turn"}
_THREAD = {
    "id": "thread",
    "parentThreadId": None,
    "forkedFromId": "old",
    "model": "gpt",
    "turns": [{"id": "old", "status": "completed"}],
}


def _counts(names: tuple[str, ...], scale: int, total: str | None) -> dict[str, int]:
    counts = dict(zip(names, (1000 * scale, 400 * scale, 80 * scale, 70 * scale, 20 * scale), strict=True))
    return counts | ({total: 1070 * scale} if total else {})


def _notice(method: str, **params: Any) -> Event:
    return "codex_app_server.ServerNotification", {"method": method, "emittedAtMs": 1_800_000_000_000, "params": params}


def _line(kind: str, **payload: Any) -> Event:
    return "codex_rollout.RolloutLine", {"timestamp": "2027-01-01T00:00:00Z", "type": kind, "payload": payload}


_TOKEN_USAGE = {
    "last": _counts(_CAMEL, 1, "totalTokens"),
    "total": _counts(_CAMEL, 3, "totalTokens"),
    "modelContextWindow": 258_400,
}
_RAW = {**_TURN, "responseId": "resp_1", "usage": _counts(_CAMEL, 1, "totalTokens")}
_ITEMS = (
    {"type": "contextCompaction", "id": "1"},
    {"type": "exitedReviewMode", "id": "2"},
    {"type": "collabAgentToolCall", "id": "3", "tool": "spawnAgent", "receiverThreadIds": ["child"], "model": "gpt"},
    {"type": "subAgentActivity", "id": "4", "agentThreadId": "child", "model": "gpt"},
)
_INFO = {
    "last_token_usage": _counts(_SNAKE, 1, "total_tokens"),
    "total_token_usage": _counts(_SNAKE, 3, "total_tokens"),
    "model_context_window": 258_400,
}
_RECORD = {
    **{"thread_id": "thread", "turn_id": "turn", "response_id": "resp_1", "model": "gpt"},
    "usage": _counts(_SNAKE, 1, "total_tokens"),
    "turn_token_usage": _counts(_SNAKE, 2, "total_tokens"),
    "thread_token_usage": _counts(_SNAKE, 3, "total_tokens"),
}
_META = {
    **{"id": "child", "forked_from_id": "thread", "parent_thread_id": "thread"},
    "history_base": {"thread_id": "thread"},
    "source": {"subagent": {"thread_spawn": {"parent_thread_id": "thread"}}},
}

SPEC = Spec(
    [
        [_notice("thread/tokenUsage/updated", **_TURN, tokenUsage=_TOKEN_USAGE)],
        [("ours_codex.RawResponse", {"method": "rawResponse/completed", "emittedAtMs": 1, "params": _RAW})],
        [
            *(
                (f"ours_codex.{reply}Reply", {"result": {"thread": _THREAD, "model": "gpt", "serviceTier": "flex"}})
                for reply in ("Start", "Resume", "Fork")
            ),
            _notice("thread/started", thread=_THREAD),
            _notice(
                "thread/settings/updated", threadId="thread", threadSettings={"model": "gpt", "serviceTier": "flex"}
            ),
            _notice("turn/started", threadId="thread", turn={"id": "turn", "status": "inProgress"}),
            _notice("model/rerouted", threadId="thread", toModel="gpt"),
            *(
                _notice(f"item/{stage}", threadId="thread", item=item)
                for item in _ITEMS
                for stage in ("started", "completed")
            ),
            _notice("turn/completed", threadId="thread", turn={"id": "turn", "status": "interrupted"}),
        ],
        [_line("event_msg", type="token_count", info=_INFO)],
        [_line("token_usage_record", **_RECORD)],
        [
            _line("session_meta", **_META),
            _line("event_msg", type="thread_settings_applied", thread_settings={"service_tier": "flex"}),
            _line("event_msg", type="task_started", turn_id="turn"),
            _line("turn_context", turn_id="turn", model="gpt"),
            _line("compacted", compaction_response_id="resp_1", message=""),
            _line("event_msg", type="turn_aborted", turn_id="turn"),
            _line("event_msg", type="task_complete", turn_id="turn"),
        ],
        [
            ("codex_exec.ThreadStartedEvent", {"type": "thread.started", "thread_id": "thread"}),
            ("codex_exec.TurnFailedEvent", {"type": "turn.failed"}),
            ("codex_exec.TurnStartedEvent", {"type": "turn.started"}),
            ("ours_codex.ExecItem", {"type": "item.completed", "item": {"type": "collab_tool_call"}}),
            ("codex_exec.TurnCompletedEvent", {"type": "turn.completed", "usage": _counts(_SNAKE, 1, None)}),
        ],
    ],
    {
        "last_usage_includes_reasoning": "It steers Codex's own estimate for auto-compaction, and changes no count.",
        **dict.fromkeys(
            ("payload.session_id", "payload.root_turn_id"), "A subagent is linked through its parent thread."
        ),
    },
    {"totalTokens": ("inputTokens", "outputTokens"), "total_tokens": ("input_tokens", "output_tokens")},
    zero_is_absent=("modelContextWindow", "model_context_window"),
)
