import json

import jsonschema
import pytest

import shim
from events import SONNET, counts, fed, frame, init, model_usage, result
from recordings import FIXTURES, ROOT
from shim.exports.ai_sdk import finish

WINDOW = 1_000_000


def opencode_tokens(part):
    """How opencode 1.19 reads a finish part."""
    prompt, output = part["usage"]["inputTokens"], part["usage"]["outputTokens"]
    fallback = part["providerMetadata"].get("anthropic", {}).get("cacheCreationInputTokens", 0)
    read, write = prompt.get("cacheRead", 0), prompt.get("cacheWrite", fallback)
    total = prompt.get("total", 0) + output.get("total", 0)
    return {"total": total, "input": max(0, prompt.get("total", 0) - read - write), "read": read, "write": write}


def opencode_compacts(total):
    return total >= WINDOW - 32_000


def long_turn(last_write):
    prompts = [*(122_000 + 4_400 * n for n in range(13)), 180_000]
    writes = [1_000] * 13 + [last_write]
    frames = [frame(f"m{p}", counts(2, p - w - 2, w, 1)) for p, w in zip(prompts, writes, strict=True)]
    sums = 28, sum(prompts) - sum(writes) - 28, sum(writes), 4_000
    totals = {SONNET: model_usage(*sums, contextWindow=WINDOW, costUSD=0.75)}
    return [init(), *frames, result(counts(*sums, iterations=[]), totals, total_cost_usd=0.75)]


@pytest.mark.parametrize("last_write", [1_000, 0])
def test_opencode_does_not_compact_a_turn_whose_sum_is_above_the_window(last_write):
    meter = fed("claude-code", long_turn(last_write))
    part = finish(meter)
    assert round(meter.usage.input_tokens, -4) == 2_110_000
    assert opencode_compacts(meter.usage.total_tokens)
    assert opencode_tokens(part) == {"total": 184_000, "input": 2, "read": 179_998 - last_write, "write": last_write}
    assert not opencode_compacts(opencode_tokens(part)["total"])
    assert part["providerMetadata"] == {
        "anthropic": {"cacheCreationInputTokens": last_write},
        "claude-code": {"turnUsage": meter.usage.to_dict(), "costUsd": 0.75, "totalCostUsd": 0.75},
    }


def test_the_middle_of_a_turn_reports_zeros():
    part = finish(fed("claude-code", [*long_turn(5), init(), frame("next", counts(9, 9, 9, 9))]))
    assert opencode_tokens(part) == {"total": 0, "input": 0, "read": 0, "write": 0}


def test_with_no_call_the_results_usage_is_reported():
    assert finish(fed("claude-code", [result(counts(11, 90, 10, 7))]))["usage"] == {
        "inputTokens": {"total": 111, "noCache": 11, "cacheRead": 90, "cacheWrite": 10},
        "outputTokens": {"total": 7, "text": 7},
    }


def test_a_compaction_turn_does_not_report_the_old_context():
    meter, totals = shim.Meter("claude-code"), []
    for line in (FIXTURES / "claude-code/2.1.358/compact/stream.jsonl").read_bytes().splitlines():
        meter.feed(line)
        if json.loads(line)["type"] == "result":
            totals.append(finish(meter)["usage"]["inputTokens"]["total"])
    assert totals == [25_567, 0, 16_733]


@pytest.mark.parametrize("root", ["LanguageModelV3Usage", "LanguageModelV4Usage"])
@pytest.mark.parametrize("events", [[], long_turn(0), [frame("a", counts()), result(counts(5), num_turns=2)]])
def test_it_fits_the_vendors_schema(root, events):
    schema = json.loads((ROOT / "upstream_schemas/ai_sdk.json").read_bytes())
    validator = jsonschema.Draft202012Validator({**schema, "$ref": f"#/$defs/{root}"})
    assert validator.is_valid(finish(fed("claude-code", events))["usage"])
    assert not validator.is_valid({"inputTokens": {"total": None}, "outputTokens": {}})
