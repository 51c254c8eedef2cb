"""Run one prompt through the Claude Agent SDK, then print spend and context.

Needs the `claude-agent-sdk` package, and Claude Code's login or ANTHROPIC_API_KEY:

    python examples/claude_agent.py "What does this project do?"
"""

import argparse
import asyncio

from claude_agent_sdk import ClaudeAgentOptions, ResultMessage, query

import shim


async def ask(prompt: str, cli: str | None, meter: shim.Meter) -> None:
    # Partial messages give each call's output count. Without them, only the turn's total has it.
    options = ClaudeAgentOptions(cli_path=cli, include_partial_messages=True)
    async for message in query(prompt=prompt, options=options):
        meter.feed(message)
        if isinstance(message, ResultMessage) and message.result:
            print(message.result)


def main() -> None:
    parser = argparse.ArgumentParser(description="Ask Claude Code, and print what it used.")
    parser.add_argument("prompt")
    parser.add_argument("--cli", metavar="PATH", help="the claude program (default: the one that the SDK finds)")
    arguments = parser.parse_args()

    meter = shim.Meter("claude-code", fresh=True)  # nothing is resumed, so the totals are all this run's
    try:
        asyncio.run(ask(arguments.prompt, arguments.cli, meter))
    finally:  # a run that fails has still spent tokens
        print("spend:", meter.usage)
        print("context:", meter.context)
        for problem in meter.problems:
            print("problem:", problem)


if __name__ == "__main__":
    main()
