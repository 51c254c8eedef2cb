"""OpenTelemetry's GenAI conventions, as plain values. It imports no OpenTelemetry package."""

from typing import Any

from shim.call import Call
from shim.exports.common import reported

TOKEN_USAGE = "gen_ai.client.token.usage"

# The chat shape is served by many vendors, so it names none.
_PROVIDERS = {
    "claude-code": "anthropic",
    "anthropic": "anthropic",
    "codex": "openai",
    "openai-responses": "openai",
    "gemini": "gcp.gen_ai",
    "bedrock": "aws.bedrock",
}


def _identity(call: Call) -> dict[str, Any]:
    return reported(
        {
            "gen_ai.operation.name": "generate_content" if call.source == "gemini" else "chat",
            "gen_ai.provider.name": _PROVIDERS.get(call.source or ""),
            "gen_ai.response.model": call.model,
        }
    )


def attributes(call: Call) -> dict[str, Any]:
    """For `span.set_attributes`. What the conventions have no name for goes under `shim.usage.`."""
    usage = call.usage
    return _identity(call) | reported(
        {
            "gen_ai.response.id": call.id,
            "gen_ai.usage.input_tokens": usage.input_tokens,
            "gen_ai.usage.cache_read.input_tokens": usage.cache_read_tokens,
            "gen_ai.usage.cache_write.input_tokens": usage.cache_write_tokens,
            # The same count under its earlier name, which most backends still read.
            "gen_ai.usage.cache_creation.input_tokens": usage.cache_write_tokens,
            "gen_ai.usage.output_tokens": usage.output_tokens,
            "gen_ai.usage.reasoning.output_tokens": usage.reasoning_tokens,
            "shim.usage.partial": sorted(usage.partial) or None,
            **{f"shim.usage.{key}": count for key, count in usage.details.items()},
        }
    )


def metrics(call: Call) -> list[tuple[int, dict[str, Any]]]:
    """The arguments of each `record` on the histogram named `TOKEN_USAGE`."""
    counts = reported({"input": call.usage.input_tokens, "output": call.usage.output_tokens})
    return [(count, {**_identity(call), "gen_ai.token.type": kind}) for kind, count in counts.items()]
