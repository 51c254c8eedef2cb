from typing import Any

from shim.drift.samples.anthropic import BETA_USAGE, DELTA, ITERATIONS, WAIVERS, counts, delta, message, start
from shim.drift.spec import Event, Sample, Spec

_TIME = "2027-01-01T00:00:00Z"
_IDS = {"session_id": "session", "uuid": "uuid"}
_MODEL_USAGE = {
    "claude": {
        "inputTokens": 20_000,
        "cacheReadInputTokens": 90_000,
        "cacheCreationInputTokens": 30_000,
        "cacheCreationEphemeral5mInputTokens": 10_000,
        "cacheCreationEphemeral1hInputTokens": 20_000,
        "outputTokens": 15_000,
        "thinkingTokens": 2_000,
        "webSearchRequests": 9,
        "costUSD": 0.5,
        "contextWindow": 200_000,
    }
}
_INIT: Event = (
    "claude_agent_sdk.SDKSystemMessage",
    {"type": "system", "subtype": "init", **_IDS, "uuid": "init", "model": "claude", "claude_code_version": "2.0.0"},
)


def _frame(usage: dict[str, Any]) -> Event:
    fields = {**_IDS, "parent_tool_use_id": None, "timestamp": _TIME, "aborted": False, "message": message(usage)}
    return "claude_agent_sdk.SDKAssistantMessage", {"type": "assistant", **fields}


def _streamed(event: dict[str, Any]) -> Event:
    fields = {**_IDS, "parent_tool_use_id": None, "event": event}
    return "claude_agent_sdk.SDKPartialAssistantMessage", {"type": "stream_event", **fields}


def _result(subtype: str, **more: Any) -> Event:
    fields = {"num_turns": 2, "result_index": 0, "origin": {"kind": "task-notification"}, "written_at": _TIME}
    return "ours_claude_code.ResultMessage", {"type": "result", "subtype": subtype, **_IDS, **fields, **more}


def _record(kind: str, **more: Any) -> Event:
    return "ours_claude_code.TranscriptRecord", {"type": kind, "sessionId": "session", **more}


def _calls(usage: dict[str, Any], delta_usage: dict[str, Any]) -> list[Sample]:
    agent = {"status": "completed", "agentId": "a", "resolvedModel": "claude", "totalToolUseCount": 0, "usage": usage}
    tool_result = {"type": "user", "session_id": "session", "timestamp": _TIME, "tool_use_result": agent}
    flags = {"isSidechain": False, "isMeta": False, "isCompactSummary": False}
    return [
        [_frame(usage)],
        [_streamed(start(usage))],
        [_streamed(start({})), _streamed(delta(delta_usage))],
        [("ours_claude_code.UserMessage", tool_result)],
        [
            _record(
                "assistant",
                uuid="u",
                timestamp=_TIME,
                isSidechain=True,
                agentId="a",
                requestRef="r",
                message=message(usage),
            )
        ],
        [_record("user", uuid="uuid", timestamp=_TIME, **flags, toolUseResult=agent)],
    ]


def _results(subtype: str) -> list[Sample]:
    return [
        [_result(subtype, usage=BETA_USAGE)],
        [_INIT, _frame({}), _result(subtype, usage=counts(9000) | ITERATIONS)],
        [_INIT, _frame(counts(0)), _result(subtype, modelUsage=_MODEL_USAGE, total_cost_usd=0.5)],
        [_INIT, _frame(counts(0)), _result(subtype, model_usage_since_last_result=_MODEL_USAGE)],
    ]


_BOUNDARY = {"type": "system", "subtype": "compact_boundary", **_IDS}

SPEC = Spec(
    [
        *_calls(BETA_USAGE, DELTA),
        *_calls(BETA_USAGE | ITERATIONS, DELTA | ITERATIONS),
        *_results("success"),
        *_results("error_max_turns"),
        [
            _record("assistant", message=message(counts(0))),
            _record("cost-state", startTime=1, totalCostUSD=0.5, modelUsage=_MODEL_USAGE),
        ],
        [_record("system", subtype="compact_boundary", uuid="uuid", timestamp=_TIME, isSidechain=False, agentId="a")],
        [("claude_agent_sdk.SDKCompactBoundaryMessage", _BOUNDARY)],
        [("claude_agent_sdk.SDKConversationResetMessage", {"type": "conversation_reset", "uuid": "uuid"})],
    ],
    {
        **WAIVERS,
        "maxOutputTokens": "It is a limit of the model, not something spent.",
        **dict.fromkeys(("canonicalModel", "provider", "costBasis"), "It says how the CLI found its own price."),
    },
    zero_is_absent=("contextWindow",),
)
