from typing import Any

from shim.drift.spec import Sample, Spec


def counts(seed: int) -> dict[str, Any]:
    return {
        "input_tokens": seed + 11,
        "cache_read_input_tokens": seed + 900,
        "cache_creation_input_tokens": seed + 300,
        "output_tokens": seed + 70,
    }


LIFETIMES = {"cache_creation": {"ephemeral_5m_input_tokens": 100, "ephemeral_1h_input_tokens": 200}}
DELTA = {
    **counts(50),
    "output_tokens_details": {"thinking_tokens": 20},
    "server_tool_use": {"web_search_requests": 2, "web_fetch_requests": 3},
}
USAGE = {**DELTA, **LIFETIMES, "service_tier": "standard", "inference_geo": "us"}
BETA_USAGE = {**USAGE, "speed": "fast"}
ITERATIONS = {
    "iterations": [
        {"type": "compaction", **counts(1000), **LIFETIMES},
        {"type": "message", "model": "first", **counts(2000), **LIFETIMES},
        {"type": "advisor_message", "model": "advisor", **counts(3000), **LIFETIMES},
        {"type": "fallback_message", "model": "second", **counts(4000), **LIFETIMES},
    ]
}
WAIVERS = dict.fromkeys(
    ("status<redeemed>.type", "status<not_applied>.type", "status<not_applied>.reason", "remove_to_redeem[]"),
    "It says whether a fallback credit was redeemed, and holds no count.",
)


def message(usage: dict[str, Any]) -> dict[str, Any]:
    return {"id": "msg_1", "model": "claude", "stop_reason": "end_turn", "usage": usage}


def start(usage: dict[str, Any], **more: Any) -> dict[str, Any]:
    return {"type": "message_start", "message": {**message(usage), **more}}


def delta(usage: dict[str, Any]) -> dict[str, Any]:
    return {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage}


def _samples(beta: str, usage: dict[str, Any], delta_usage: dict[str, Any]) -> list[Sample]:
    return [
        [(f"anthropic.{beta}Message", {"type": "message", **message(usage)})],
        [(f"anthropic.{beta}RawMessageStartEvent", start(usage, type="message"))],
        [(f"anthropic.{beta}RawMessageDeltaEvent", delta(delta_usage))],
    ]


SPEC = Spec(
    [
        *_samples("", USAGE, DELTA),
        *_samples("Beta", BETA_USAGE, DELTA),
        *_samples("Beta", BETA_USAGE | ITERATIONS, DELTA | ITERATIONS),
    ],
    WAIVERS,
)
