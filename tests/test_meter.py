import json
import pickle
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import shim
from events import counts, fed, figures, frame, through_json
from recordings import FIXTURES, VIEWS
from shim.drift.samples import acp, anthropic, bedrock, claude_code, codex, gemini, openai_chat, openai_responses

SPECS = (claude_code, codex, anthropic, openai_chat, openai_responses, gemini, bedrock, acp)
SAMPLES = [
    (source, [event for _, event in sample])
    for source, module in zip(shim.SOURCES, SPECS, strict=True)
    for sample in module.SPEC.samples
]
text = st.text(st.characters(), max_size=5) | st.just("\ud83d")
scalars = st.none() | st.booleans() | st.integers() | st.floats() | text
keys = text | st.sampled_from(["type", "usage", "method", "params", "payload", "message", "result", "id", "choices"])
json_values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=4)
)


@given(st.sampled_from([*shim.SOURCES, None]), st.lists(json_values, max_size=4))
def test_feed_never_raises_on_any_json_value(source, values):
    meter = shim.Meter(source)
    assert all(isinstance(meter.feed(value), bool) for value in values)
    assert figures(through_json(meter)) == figures(meter)


def corrupted(data, value):
    if not isinstance(value, dict | list) or not value or data.draw(st.integers(0, 5)) == 0:
        return data.draw(json_values)
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy = value.copy()
    copy[key] = corrupted(data, value[key])
    return copy


@pytest.mark.parametrize("source", shim.SOURCES)
@given(data=st.data())
def test_any_value_in_any_field_leaves_a_meter_that_works(source, data):
    events = data.draw(st.sampled_from([events for name, events in SAMPLES if name == source]))
    meter = fed(source, [corrupted(data, event) for event in events] + events)
    assert figures(through_json(meter)) == figures(meter)
    assert shim.cost(meter).usd >= 0
    assert json.dumps([shim.exports.ai_sdk.finish(meter), shim.exports.bb.deltas(meter)], allow_nan=False)


def test_an_empty_meter():
    meter = shim.Meter("codex")
    assert figures(meter) == (shim.Usage(), {}, None, None, [], [], [], {})


def test_an_unknown_source_is_refused():
    with pytest.raises(shim.UsageError, match="choose from claude-code"):
        shim.Meter("claude")


def test_feed_takes_lines_of_text_and_says_when_nothing_changed():
    meter, line = shim.Meter("claude-code"), json.dumps(frame("a", counts(5)))
    assert [meter.feed(each) for each in (line, line.encode(), "\n", {"type": "ping"})] == [True, False, False, False]
    assert meter.problems == []


def test_a_bad_event_makes_every_total_a_lower_bound():
    meter = fed("anthropic", [{"id": "a", "usage": counts(5, output=2)}, {"id": "b", "usage": counts(-1)}])
    assert meter.problems == ["anthropic: usage.input_tokens is negative"]
    assert meter.usage.input_tokens == 5
    assert "input_tokens" in meter.usage.partial & meter.threads["anthropic"].usage.partial


def test_a_meter_continues_in_another_process():
    view = next(view for view in VIEWS if view.name.endswith("2.1.358/resume-partial"))
    events = view.events()
    script = """
import json, sys, shim
saved, events = json.load(sys.stdin)
meter = shim.Meter.from_dict(saved)
for event in events:
    meter.feed(event)
print(json.dumps(meter.to_dict()))
"""
    given_input = json.dumps([fed(view.source, events[:20]).to_dict(), events[20:]])
    output = subprocess.check_output([sys.executable, "-P", "-c", script], input=given_input, text=True)
    assert json.loads(output) == fed(view.source, events).to_dict()


def test_a_meter_can_be_pickled():
    meter = fed("claude-code", [frame("a", counts(5))])
    assert figures(pickle.loads(pickle.dumps(meter))) == figures(meter)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2 is newer than 1"),
        ({"version": None}, "no format version"),
        ({"ledger": 5}, "ledger"),
    ],
)
def test_a_saved_meter_that_cannot_be_opened(change, message):
    with pytest.raises(shim.UsageError, match=message):
        shim.Meter.from_dict(shim.Meter("codex").to_dict() | change)


@pytest.mark.parametrize("path", sorted((FIXTURES / "saved").glob("*.json")), ids=lambda path: path.stem)
def test_a_meter_saved_by_an_earlier_release_continues(path):
    fixture = json.loads(path.read_bytes())
    meter = shim.Meter.from_dict(fixture["meter"])
    assert meter.usage.to_dict() == fixture["usage_when_saved"]
    for event in fixture["later_events"]:
        meter.feed(event)
    assert meter.usage.to_dict() == fixture["usage_at_end"]
    assert (len(meter.calls), meter.problems) == (fixture["calls_at_end"], [])


def test_importing_loads_nothing_heavy_and_opens_no_socket():
    script = """
import sys
sys.addaudithook(lambda event, _: event.startswith("socket.") and event != "socket.__new__" and sys.exit(event))
import shim
assert not {"genai_prices", "rich", "pydantic"} & sys.modules.keys()
call = shim.parse("anthropic", {"model": "claude-sonnet-4-6", "usage": {"input_tokens": 1, "output_tokens": 1}})
shim.exports.bb.deltas(shim.Meter("codex")), shim.cost, shim.read
assert not {"genai_prices", "rich", "anthropic", "shim_models.gemini"} & sys.modules.keys()
print(shim.cost(call).usd > 0)
"""
    assert subprocess.check_output([sys.executable, "-P", "-c", script], text=True) == "True\n"
