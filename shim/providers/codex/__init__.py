"""Codex: app-server notifications, rollouts and `exec --json`."""

from shim.providers.codex.reader import CodexReader as READER

__all__ = ["READER"]
