import pytest

from events import breakdown, fed, snapshot, turn_event
from shim import Context, Usage


def run(*events, **options):
    return fed("codex", events, **options)


def test_last_and_total_keep_their_own_cache_writes():
    meter = run(snapshot(breakdown(100, 40, 5, write=8), breakdown(300, 90, 15, write=20)))
    assert (meter.reported_total.cache_write_tokens, meter.calls[-1].usage.cache_write_tokens) == (20, 8)


def test_an_older_codex_reports_no_cache_writes():
    meter = run(snapshot(breakdown(100, 40, 5), breakdown(100, 40, 5)))
    assert meter.usage == meter.reported_total == Usage(100, 40, None, 5, 0)


def test_a_first_total_above_its_call_may_be_inherited():
    event = snapshot(breakdown(100, 40, 5), breakdown(300, 90, 15))
    assert (run(event).usage.input_tokens, "input_tokens" in run(event).usage.partial) == (100, True)
    assert run(event, fresh=True).usage == Usage(300, 90, None, 15, 0)


def test_identical_calls_count_and_repeats_do_not():
    one, two = (snapshot(breakdown(100, 0, 5), breakdown(100 * n, 0, 5 * n)) for n in (1, 2))
    assert run(one, one, two, two, one).usage == Usage(200, 0, None, 10, 0)


def test_a_missing_snapshot_is_a_gap_until_it_comes():
    first, second, third = (snapshot(breakdown(n), breakdown(total)) for n, total in ((10, 10), (20, 30), (40, 70)))
    meter = run(first, third)
    assert (meter.usage.input_tokens, "input_tokens" in meter.usage.partial) == (50, True)
    meter.feed(second)
    assert meter.usage == Usage(70, 0, None, 0, 0)


def test_a_replay_on_resume_gives_context_and_no_spend():
    replay = snapshot(breakdown(100, 0, 5), breakdown(300, 0, 15), turn="old")
    for before in [], [{"id": 1, "result": {"thread": {"id": "t"}}}]:
        meter = run(*before, replay, turn_event("started"))
        assert (meter.usage, meter.context) == (Usage(), Context(100, 5, 258_400))
        meter.feed(snapshot(breakdown(120, 0, 1), breakdown(420, 0, 16)))
        assert meter.usage == Usage(120, 0, None, 1, 0)


def test_after_a_compaction_the_context_is_an_estimate():
    total = breakdown(100, 0, 5)
    meter = run(snapshot(total, total), snapshot(breakdown(0) | {"totalTokens": 30}, total))
    assert (meter.context, len(meter.calls)) == (Context(30, None, 258_400, estimated=True), 1)


def test_a_rerouted_turn_is_booked_to_the_model_that_served_it():
    reroute = {"method": "model/rerouted", "params": {"threadId": "t", "toModel": "other"}}
    start = {"id": 1, "result": {"thread": {"id": "t"}, "model": "asked"}}
    first = turn_event("started"), reroute, snapshot(breakdown(10), breakdown(10)), turn_event("completed")
    meter = run(start, *first, turn_event("started", "2"), snapshot(breakdown(20), breakdown(30), turn="2"))
    assert {model: usage.input_tokens for model, usage in meter.by_model.items()} == {"other": 10, "asked": 20}


def test_a_total_that_contradicts_its_counts_is_reported():
    meter = run(snapshot(breakdown(100, 0, 5) | {"totalTokens": 99}, breakdown(100, 0, 5)))
    assert meter.usage.input_tokens == 100
    assert meter.problems == ["codex: a call's total_tokens is -6 from input plus output"]


def test_exec_counts_the_growth_of_its_total():
    def turn(prompt):
        usage = {"input_tokens": prompt, "cached_input_tokens": 0, "output_tokens": prompt // 10}
        return (
            {"type": "thread.started", "thread_id": "t"},
            {"type": "turn.started"},
            {"type": "turn.completed", "usage": usage},
        )

    meter = run(*turn(100), *turn(250), model="gpt-5.5")
    assert (meter.by_model, meter.context) == ({"gpt-5.5": Usage(250, 0, None, 25)}, None)
    assert [turn.usage.input_tokens for turn in meter.turns] == [100, 150]


OPENED = {"id": 1, "result": {"thread": {"id": "t"}}}
FIRST, SECOND = snapshot(breakdown(100), breakdown(100)), snapshot(breakdown(200), breakdown(300), turn="2")


@pytest.mark.parametrize(
    ("events", "fresh"),
    [
        ([OPENED, FIRST, SECOND], False),
        ([FIRST, turn_event("completed"), SECOND, turn_event("completed", "2")], False),
        ([FIRST, turn_event("completed"), turn_event("started", "2"), SECOND], False),
        ([FIRST, turn_event("started", "2"), SECOND], True),
        ([turn_event("started"), FIRST, snapshot(breakdown(200), breakdown(200), "child", "9")], False),
        (
            [
                turn_event("started"),
                FIRST,
                turn_event("started", thread="u"),
                snapshot(breakdown(200), breakdown(200), "u"),
            ],
            False,
        ),
        ([turn_event("started"), snapshot(breakdown(300), breakdown(300), turn=None)], False),
    ],
)
def test_a_host_that_passes_on_only_some_events_loses_no_call(events, fresh):
    meter = run(*events, fresh=fresh)
    assert meter.usage == sum(turn.usage for turn in meter.turns) == Usage(300, 0, None, 0, 0)


def test_a_fork_replays_its_parent_with_no_reply_to_say_so():
    meter = run(turn_event("started"), FIRST, turn_event("completed"), snapshot(breakdown(100), breakdown(100), "fork"))
    assert (meter.usage.input_tokens, meter.threads["fork"].context.input_tokens) == (100, 100)
