"""Whether watching a meter gets slower as its session grows."""

from functools import partial
from statistics import median

from inputs import Dice, Totals
from results import print_table
from streams import Stream
from timing import seconds

import shim

EARLY, LATE = 100, 100_000
CALLS_TIMED, ROUNDS = 50, 21


def _session(dice, source, calls):
    meter, stream = shim.Meter(source, fresh=True), Stream(dice, source)
    for _ in range(calls // EARLY):
        for event in stream.take(EARLY):
            meter.feed(event)
    _ = meter.usage  # settles the books outside the timing
    return meter, stream


def _watch(meter, events):
    for event in events:
        meter.feed(event)
        _ = meter.usage, meter.context


def _microseconds_per_call(meter, stream):
    return seconds(partial(_watch, meter, stream.take(CALLS_TIMED))) * 1e6 / CALLS_TIMED


def run(options, results):
    dice, rows = Dice(options.seed), []
    for source in ("claude-code", "codex", "anthropic"):
        meter, stream = _session(dice, source, LATE)
        rounds = [
            (_microseconds_per_call(*_session(dice, source, EARLY)), _microseconds_per_call(meter, stream))
            for _ in range(ROUNDS)
        ]
        early, late = map(median, zip(*rounds, strict=True))
        ratio = results.ratio(f"call {LATE:,} / call {EARLY}", 1.5, source, late, early)
        found, truth = (Totals.of(meter.usage), meter.context.input_tokens), (stream.total.totals, stream.last.prompt)
        rows.append([source, early, late, ratio, results.check(f"a long session of {source}", found, truth)])
    header = ["source", f"at call {EARLY}", f"at call {LATE:,}", "ratio", "right"]
    print_table("feed, usage and context after every event, µs per call", header, rows)
