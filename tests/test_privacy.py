"""No output, problem, error or saved state holds prompt or reply text."""

import json
import re
import traceback

import pytest

import shim
from events import write_lines
from recordings import VIEWS
from shim.cli import main

MARKER = "SECRET-MARKER"
# Ids, model names, times and tags are all that may be kept.
NOT_TEXT = re.compile(
    r"(^|_)ids?$|Ids?$|^uuid$|Ref$|[mM]odel$|^(sub)?type$|^method$|^timestamp$|^written_at$|version$|Version$"
    r"|^(status|kind|tool|stop_reason|service_tier|serviceTier|speed|inference_geo)$"
)


def marked(value, key=""):
    if isinstance(value, dict):
        return {name: marked(child, name) for name, child in value.items()} | (
            {"new_text": MARKER} if "type" in value else {}
        )
    if isinstance(value, list):
        return [marked(item, key) for item in value]
    return MARKER if isinstance(value, str) and value and not NOT_TEXT.search(key) else value


@pytest.mark.parametrize("view", VIEWS[::3], ids=lambda view: view.name)
def test_nothing_keeps_text(view, tmp_path, capsys):
    events = marked(view.events())
    path = write_lines(tmp_path / "log.jsonl", events)
    clean = path.read_text(encoding="utf-8")
    broken = re.sub(r'("input_tokens"|"inputTokens"): \d+', rf'\1: "{MARKER}"', clean)
    path.write_text(clean + broken + clean[: clean.rindex(MARKER) + len(MARKER)], encoding="utf-8")
    meter = shim.read(path)
    assert meter.problems
    for options in [], ["--json", "--by", "call"], ["--csv", "--by", "turn"]:
        main(["report", str(path), *options])
    exports = (
        shim.exports.ai_sdk.finish(meter),
        shim.exports.bb.deltas(meter),
        [*map(shim.exports.otel.attributes, meter.calls)],
    )
    assert MARKER not in json.dumps([meter.to_dict(), exports, capsys.readouterr(), repr(meter.calls)])


@pytest.mark.parametrize("source", shim.SOURCES)
@pytest.mark.parametrize("cut", [None, -9])
def test_errors_quote_nothing(source, cut):
    body = {
        "type": "result" if source == "claude-code" else "turn.completed",
        "usage": [MARKER],
        "usageMetadata": MARKER,
    }
    with pytest.raises(shim.UsageError) as caught:
        shim.parse(source, json.dumps(body)[:cut])
    assert MARKER[:6] not in "".join(traceback.format_exception(caught.value, limit=0))
