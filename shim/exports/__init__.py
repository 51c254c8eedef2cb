"""From the contract to the formats that consumers read."""

from shim.exports import acp, ai_sdk, bb, otel

__all__ = ["acp", "ai_sdk", "bb", "otel"]
