"""What is done with usage once it is read: adding, saving, exporting and pricing."""

from functools import reduce
from operator import add

from inputs import Counts, Dice, Totals
from langchain_core.messages.ai import add_usage
from payloads import anthropic, claude_dollars
from results import print_table
from streams import Stream
from timing import each, race

import shim

CALLS = 100


def _langchain_usage(counts):
    return {
        "input_tokens": counts.prompt,
        "output_tokens": counts.output,
        "total_tokens": counts.prompt + counts.output,
        "input_token_details": {"cache_read": counts.read, "cache_creation": counts.write},
        "output_token_details": {"reasoning": counts.reasoning},
    }


def _adding(dice, results):
    drawn = [dice.counts() for _ in range(CALLS)]
    truth, theirs, rows = sum(drawn, Counts()), [_langchain_usage(counts) for counts in drawn], []
    detailed = [shim.parse("anthropic", anthropic(dice, counts)).usage for counts in drawn]
    plain = [shim.Usage(**counts.totals._asdict(), reasoning_tokens=counts.reasoning) for counts in drawn]
    results.check("LangChain's sum", reduce(add_usage, theirs), _langchain_usage(truth))
    # The peer adds the five counts alone. A parsed usage has `details` besides.
    for case, ours in {"five counts": plain, "with details": detailed}.items():
        times = race(
            {
                "+": (lambda ours=ours: reduce(add, ours), CALLS - 1),
                "sum": (lambda ours=ours: sum(ours), CALLS - 1),
                "peer": (lambda: reduce(add_usage, theirs), CALLS - 1),
            }
        )
        ratio = results.ratio("Usage + Usage / add_usage", 1.0, case, times["+"], times["peer"])
        right = results.check(f"sum, {case}", {Totals.of(reduce(add, ours)), Totals.of(sum(ours))}, {truth.totals})
        rows.append([case, *times.values(), ratio, right])
    print_table("Adding, µs per term", ["usage", "+", "sum", "LangChain", "+ / LangChain", "right"], rows)


def _numbers(value):
    """Every number in an export, whatever its shape."""
    if isinstance(value, dict | list | tuple):
        return {number for part in (value.values() if isinstance(value, dict) else value) for number in _numbers(part)}
    return {value} if isinstance(value, int) else set()


def _saving_exporting_and_pricing(dice, results):
    stream, meter = Stream(dice, "claude-code"), shim.Meter("claude-code", fresh=True)
    for event in stream.take(CALLS):
        meter.feed(event)
    last, total, exports = stream.last, stream.total, shim.exports
    call = shim.parse("anthropic", anthropic(dice, last))

    def holds(*counts):
        return lambda exported: not _numbers(exported).isdisjoint(counts)

    def costs(counts):
        return lambda cost: abs(float(cost.usd) - claude_dollars(counts)) < 1e-6

    def spent(counts):
        return lambda restored: Totals.of(getattr(restored, "usage", restored)) == counts.totals

    features = {
        "Usage.to_dict": (shim.Usage.to_dict, call.usage, holds(last.prompt)),
        "Usage.from_dict": (shim.Usage.from_dict, call.usage.to_dict(), spent(last)),
        "Call.to_dict": (shim.Call.to_dict, call, holds(last.prompt)),
        "Call.from_dict": (shim.Call.from_dict, call.to_dict(), spent(last)),
        "Meter.to_dict": (shim.Meter.to_dict, meter, holds(last.prompt)),
        "Meter.from_dict": (shim.Meter.from_dict, meter.to_dict(), spent(total)),
        "ai_sdk.finish(meter)": (exports.ai_sdk.finish, meter, holds(stream.turn.output)),
        "bb.deltas(meter)": (exports.bb.deltas, meter, holds(total.output)),
        "otel.attributes(call)": (exports.otel.attributes, call, holds(last.prompt)),
        "acp.usage_update(meter)": (exports.acp.usage_update, meter, holds(last.prompt, last.prompt + last.output)),
        "cost(call)": (shim.cost, call, costs(last)),
        "cost(meter)": (shim.cost, meter, costs(total)),
    }
    times = race({name: each(function, [argument] * 5) for name, (function, argument, _) in features.items()})
    rows = [
        [name, times[name], results.check(name, is_right(function(argument)), True)]
        for name, (function, argument, is_right) in features.items()
    ]
    print_table(f"Saving, exports and cost; the meter holds {CALLS} calls", ["work", "µs", "right"], rows)


def run(options, results):
    dice = Dice(options.seed)
    _adding(dice, results)
    _saving_exporting_and_pricing(dice, results)
