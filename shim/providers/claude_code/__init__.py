"""Claude Code: `stream-json`, `--output-format json`, transcripts, and the Agent SDK's message objects."""

from shim.providers.claude_code.reader import ClaudeCodeReader as READER

__all__ = ["READER"]
