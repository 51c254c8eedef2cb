from decimal import Decimal

import pytest

from events import fed
from shim import Context, Usage
from shim.usage import UNREPORTED


def update(**fields):
    return {
        "method": "session/update",
        "params": {"sessionId": "s", "update": {"sessionUpdate": "usage_update", **fields}},
    }


def turn(id, usage=None, *between):
    request = {"id": id, "method": "session/prompt", "params": {"sessionId": "s"}}
    return request, *between, {"id": id, "result": {"stopReason": "end_turn", "usage": usage}}


def totals(prompt, output, total=None, **more):
    return {"inputTokens": prompt, "outputTokens": output, "totalTokens": total or prompt + output, **more}


def test_the_gauge_is_context_and_never_spend():
    meter = fed(
        "acp", turn(1, None, update(used=900, size=2000, cost={"amount": 0.5, "currency": "USD"}), update(used=950))
    )
    assert (meter.usage, meter.context, meter.reported_cost_usd) == (
        UNREPORTED,
        Context(950, None, 2000),
        Decimal("0.5"),
    )


@pytest.mark.parametrize(
    ("total", "expected"),
    [(120, Usage(100, 60, None, 20, 7)), (180, Usage(160, 60, None, 20, 7)), (187, Usage(160, 60, None, 27, 7))],
)
def test_the_total_tells_what_is_inside_what(total, expected):
    meter = fed("acp", turn(1, totals(100, 20, total, cachedReadTokens=60, thoughtTokens=7)))
    assert (meter.usage, meter.problems) == (expected, [])


def test_a_running_total_and_turn_usage_describe_the_same_tokens():
    first = turn(1, totals(100, 10), update(used=100, cumulativeUsage=totals(100, 10)))
    second = *turn(2, totals(150, 5)), update(used=150, cumulativeUsage=totals(250, 15))
    meter = fed("acp", [*first, *second] * 2)
    assert (meter.usage, [each.usage.input_tokens for each in meter.turns]) == (Usage(250, None, None, 15), [100, 150])


def test_a_loaded_sessions_first_total_is_not_spend():
    load = {"id": 0, "method": "session/load", "params": {"sessionId": "s"}}
    meter = fed(
        "acp", [load, update(cumulativeUsage=totals(900, 90)), *turn(1, None, update(cumulativeUsage=totals(950, 95)))]
    )
    assert (meter.usage, meter.reported_total.input_tokens) == (Usage(50, None, None, 5), 950)


def test_a_total_alone_is_kept():
    assert fed("acp", turn(1, {"totalTokens": 70})).usage == Usage(
        details={"total.unsplit": 70}, partial=UNREPORTED.partial
    )


def test_a_running_total_that_falls_or_gains_a_split_is_not_counted_again():
    late = fed("acp", [update(cumulativeUsage=totals(n, 1)) for n in (100, 300, 200, 400)]).usage
    assert (late.input_tokens, "input_tokens" in late.partial) == (400, True)
    split = totals(300, 1, models=[{"model": "m", "usage": totals(300, 1)}])
    assert fed("acp", [update(cumulativeUsage=totals(100, 1)), update(cumulativeUsage=split)]).usage.input_tokens == 300
