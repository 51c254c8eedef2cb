"""The recordings prove meaning: what the meter says against what the scripted API served."""

import pytest

import shim
from events import fed, figures, through_json
from recordings import FIXTURES, VIEWS

each_view = pytest.mark.parametrize("view", VIEWS, ids=lambda view: view.name)


def numbers(usages):
    return [count or 0 for count in sum(usages, shim.Usage()).counts]


@each_view
def test_the_figures_are_those_served(view):
    for meter in shim.read(*view.paths), fed(view.source, view.events()):
        for name, bounds in view.expected["usage"].items():
            count, is_marked = getattr(meter.usage, name), name in meter.usage.partial
            if not isinstance(bounds, dict):
                assert count == bounds
                continue
            assert bounds["floor"] <= (count or 0) <= bounds.get("ceiling", bounds["true"])
            if view.expected["partial"] == "never":
                assert not is_marked
            elif view.expected["partial"] == "if-short":
                assert is_marked or count in (None, bounds["true"])
        if "context" in view.expected:
            assert meter.context.input_tokens == view.expected["context"]
        assert meter.problems == []


@each_view
def test_every_breakdown_adds_up(view):
    meter = shim.read(*view.paths)
    assert sum(meter.by_model.values(), shim.Usage()) == meter.usage
    assert numbers(thread.usage for thread in meter.threads.values()) == numbers([meter.usage])
    assert numbers(each.usage for each in (*meter.calls, *meter.remainders)) == numbers([meter.usage])


@each_view
def test_repeating_each_event_changes_nothing(view):
    events = view.events()
    assert figures(fed(view.source, [each for event in events for each in (event, event)])) == figures(
        fed(view.source, events)
    )


@each_view
def test_feed_is_true_whenever_a_figure_changes(view):
    meter = shim.Meter(view.source)
    for event in view.events():
        before = meter.usage, meter.context, meter.reported_total
        assert meter.feed(event) or before == (meter.usage, meter.context, meter.reported_total)
    assert figures(meter) == figures(fed(view.source, view.events()))


@each_view
def test_saving_and_restoring_at_every_event(view):
    meter = shim.Meter(view.source)
    for event in view.events():
        meter.feed(event)
        meter = through_json(meter)
    assert figures(meter) == figures(fed(view.source, view.events()))


@each_view
@pytest.mark.parametrize("share", [0.3, 0.6, 1])
def test_a_replay_after_restoring_counts_nothing_twice(view, share):
    events = view.events()
    meter = through_json(fed(view.source, events[: int(len(events) * share)]))
    for event in events:
        meter.feed(event)
    assert figures(meter) == figures(fed(view.source, events))


@pytest.mark.parametrize(
    ("folder", "live", "saved", "true_input"),
    [
        ("claude-code/2.1.358/compact", "stream.jsonl", "transcripts/*.jsonl", 93_362),
        ("claude-code/2.1.281/subagent", "stream.jsonl", "transcripts/**/*.jsonl", 118_770),
        ("claude-code/2.0.77/multi_turn", "stream.jsonl", "transcripts/*.jsonl", 192_810),
        ("codex/0.177.4/exec_resume", "exec.*", "rollout*", 133_988),
        ("codex/0.177.4/app_raw_events_hidden", "app_server.*", "rollout*", 289_874),
    ],
)
def test_two_surfaces_of_one_run_count_once(folder, live, saved, true_input):
    surfaces = [sorted((FIXTURES / folder).glob(pattern)) for pattern in (live, saved)]
    for first, second in surfaces, surfaces[::-1]:
        assert shim.read(*first, *second).usage.input_tokens == true_input
