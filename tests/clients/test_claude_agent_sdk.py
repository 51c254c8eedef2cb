import dataclasses
import json
from pathlib import Path

import pytest
from claude_agent_sdk import StreamEvent, types

import shim
from shim import Context

RECORDINGS = Path(__file__).parent.parent / "fixtures" / "sdk-messages"
# Input, cache read, cache write, output and reasoning; then the context.
EXPECTED = {
    "tool_loop": ((63202, 48860, 14176, 1738, 93), Context(25730, 557, 200_000)),
    "subagent": ((118770, 99274, 19200, 2943, 66), Context(19279, 664, 200_000)),
    "compact": ((93362, 77607, 15582, 2139, 0), Context(16733, 416, 200_000)),
    "clear": ((49825, 34320, 15314, 1698, 0), Context(13839, 337, 200_000)),
}
BLOCK_BY_FIELD = {
    "text": types.TextBlock,
    "thinking": types.ThinkingBlock,
    "input": types.ToolUseBlock,
    "tool_use_id": types.ToolResultBlock,
}

pytestmark = pytest.mark.parametrize("scenario", EXPECTED)


def to_block(fields):
    return next(block(**fields) for name, block in BLOCK_BY_FIELD.items() if name in fields)


def to_message(fields):
    if isinstance(fields.get("content"), list):
        fields["content"] = [to_block(block) for block in fields["content"]]
    return getattr(types, fields.pop("__class__"))(**fields)


def messages(scenario):
    lines = (RECORDINGS / scenario / "messages.jsonl").read_text(encoding="utf-8").splitlines()
    return [to_message(json.loads(line)) for line in lines]


def served(scenario):
    return json.loads((RECORDINGS / scenario / "truth.json").read_text(encoding="utf-8"))["calls"]


def metered(events):
    meter = shim.Meter("claude-code", fresh=True)
    for event in events:
        meter.feed(event)
    return meter


def assert_spend_is_what_was_served(meter, scenario):
    def total(*names):
        return sum(call.get(name, 0) for call in served(scenario) for name in names)

    usage = meter.usage
    assert usage.input_tokens == total("input", "cache_read", "cache_write")
    assert usage.counts[1:] == (total("cache_read"), total("cache_write"), total("output"), total("thinking"))
    assert usage.details["cache_write.5m"] == total("cache_write_5m")
    assert usage.details["cache_write.1h"] == total("cache_write_1h")
    assert usage.partial == set()
    assert meter.problems == []


@pytest.mark.parametrize("form", [lambda message: message, dataclasses.asdict], ids=["object", "asdict"])
def test_with_partial_messages(scenario, form):
    meter = metered(map(form, messages(scenario)))
    assert_spend_is_what_was_served(meter, scenario)
    assert (meter.usage.counts, meter.context) == EXPECTED[scenario]


def test_without_partial_messages(scenario):
    """The SDK's default, where only the result has true output counts."""
    meter = metered(message for message in messages(scenario) if not isinstance(message, StreamEvent))
    assert_spend_is_what_was_served(meter, scenario)
    assert meter.context.input_tokens == EXPECTED[scenario][1].input_tokens


def test_each_call_is_listed_once(scenario):
    """A compaction's call shows only in the totals."""
    listed = [(call.role, call.usage.uncached_input_tokens) for call in metered(messages(scenario)).calls]
    shown = [call for call in served(scenario) if call["role"] != "compaction"]
    assert listed == [(call["role"], call["input"]) for call in shown]
