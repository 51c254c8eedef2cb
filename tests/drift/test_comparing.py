import json
import os
from pathlib import Path

import pytest

from recordings import ROOT
from shim.cli import main
from shim.drift.comparing import compare
from shim.drift.shapes import read_schema

# Model-labelled from the vendors' releases. What is inside an added or removed object is not repeated here.
REAL_PAIRS = {
    "codex-cache-write": "+TokenUsageBreakdown.cacheWriteInputTokens",
    "codex-rollout-cache-write": "+TokenUsage.cache_write_input_tokens",
    "codex-exec-cache-write": "+Usage.cache_write_input_tokens",
    "codex-rollout-record-model-and-plan-enum": "+TokenUsageRecord.model +SpendControlLimitSnapshot.unit",
    "claude-modelusage-thinking-tokens": "+ModelUsage.thinkingTokens",
    "anthropic-thinking-tokens": (
        "+Usage.output_tokens_details +MessageDeltaUsage.output_tokens_details +BetaUsage.output_tokens_details"
    ),
    "anthropic-iteration-model-optional": "?BetaMessageIterationUsage.model",
    "openai-cache-write-tokens": "+PromptTokensDetails.cache_write_tokens +InputTokensDetails.cache_write_tokens",
    "bedrock-cache-tokens": "+TokenUsage.cacheReadInputTokens +TokenUsage.cacheWriteInputTokens",
    "acp-prompt-usage-removed": (
        "-PromptResponse.usage +UsageUpdate.cumulativeUsage ?Usage.inputTokens ?Usage.outputTokens"
    ),
    "gemini-interactions-reasoning-renamed": "-Usage.total_reasoning_tokens +Usage.total_thought_tokens",
    "ai-sdk-v1-to-v2": (
        "-promptTokens -completionTokens +inputTokens +outputTokens +totalTokens +reasoningTokens +cachedInputTokens"
    ),
    "ai-sdk-v2-to-v3": "~inputTokens ~outputTokens -totalTokens -reasoningTokens -cachedInputTokens +raw",
}
SIGNS = {"added": "+", "removed": "-", "retyped": "~", "made optional": "?"}


def summary(before, after):
    changes = [change for change in compare(before, after) if change.field.count(".") == 1]
    return {
        SIGNS[c.kind] + (c.field.partition(".")[2] if c.field.startswith("LanguageModel") else c.field) for c in changes
    }


@pytest.mark.skipif("SHIM_SCHEMA_PAIRS" not in os.environ, reason="SHIM_SCHEMA_PAIRS names no folder of real pairs")
@pytest.mark.parametrize("name", REAL_PAIRS)
def test_real_pairs(name):
    before, after = (
        read_schema(Path(os.environ["SHIM_SCHEMA_PAIRS"], name, f"{side}.json")) for side in ("before", "after")
    )
    assert summary(before, after) == set(REAL_PAIRS[name].split())


def vendor_file(**changes):
    """Codex's schema as Codex writes it, with some of the counts changed."""
    text = (ROOT / "upstream_schemas/codex_app_server.json").read_text(encoding="utf-8")
    types = json.loads(text.replace("$defs", "definitions"))["definitions"]
    fields = types["TokenUsageBreakdown"]["properties"] | changes
    types["TokenUsageBreakdown"]["properties"] = {name: field for name, field in fields.items() if field}
    types["Thread"]["properties"]["preview"] = {"type": "string", "description": "Not read."}
    return {"definitions": types}


def test_each_kind_of_change():
    before = read_schema(ROOT / "upstream_schemas/bedrock.json")
    after = json.loads(json.dumps(before))
    usage = after["$defs"]["TokenUsage"]
    usage["properties"] |= {
        "reads": usage["properties"].pop("cacheReadInputTokens"),
        "outputTokens": {"type": "string"},
    }
    usage["required"].remove("totalTokens")
    assert summary(before, before) == set()
    assert summary(before, after) == {
        "-TokenUsage.cacheReadInputTokens",
        "+TokenUsage.reads",
        "~TokenUsage.outputTokens",
        "?TokenUsage.totalTokens",
    }


@pytest.mark.parametrize(
    ("content", "status", "message"),
    [
        (vendor_file(), 0, "Nothing would be lost"),
        (vendor_file(audioTokens={"type": "integer"}), 1, "would lose:\n  added: TokenUsageBreakdown.audioTokens"),
        (vendor_file(cacheWriteInputTokens=None), 1, "it lacks:\n  removed: TokenUsageBreakdown.cacheWriteInputTokens"),
        (
            vendor_file(outputTokens={"type": "string"}),
            1,
            "retyped: TokenUsageBreakdown.outputTokens (from integer to string)",
        ),
        ({"definitions": {}}, 2, "has none of the usage types of codex"),
        ({"definitions": 5}, 2, "not a JSON Schema"),
        ("{", 2, "not JSON"),
        (None, 2, "No such file"),
    ],
)
def test_the_command(tmp_path, capsys, content, status, message):
    if content is not None:
        (tmp_path / "schema.json").write_text(content if isinstance(content, str) else json.dumps(content))
    assert main(["drift", "codex", str(tmp_path / "schema.json")]) == status
    assert message in "".join(capsys.readouterr())
