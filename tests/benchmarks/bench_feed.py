"""`Meter.feed` of live events, with and without usage."""

import json
from functools import partial

from inputs import Dice, Totals, compact
from payloads import RESPONSES
from results import print_table
from sdk_objects import sdk_object
from streams import Stream, text_delta
from timing import each, race

import shim

FORMS = ("dict", "bytes", "SDK object")


def _in_each_form(source, events):
    lines = [compact(event).encode() for event in events]
    # Decoded afresh, as a host's are: strings written in Python source are interned, and compare faster.
    forms = [json.loads(line) for line in lines], lines, [sdk_object(source, event) for event in events]
    return {form: items for form, items in zip(FORMS, forms, strict=True) if None not in items}


def _fed(source, events):
    meter = shim.Meter(source, fresh=True)
    for event in events:
        meter.feed(event)
    return meter


def _without_usage(source, dice, results):
    events = [text_delta(dice, source) for _ in range(500)]
    forms, meter = _in_each_form(source, events), _fed(source, Stream(dice, source).take(1))
    meter.feed(events[0])  # in some APIs, the first delta opens a call
    changed = any(meter.feed(event) for items in forms.values() for event in items)
    jobs = {form: each(meter.feed, items) for form, items in forms.items()}
    times = race(jobs | {"json": each(json.loads, [compact(event) for event in events])})
    ratio = results.ratio("feed without usage / json.loads", 0.25, source, times["dict"], times["json"])
    right = results.check(f"text deltas of {source}", (changed, meter.problems), (False, []))
    return [source, *map(times.get, FORMS), times["json"], ratio, right]


def _with_usage(source, dice, results):
    stream = Stream(dice, source)
    events = stream.take(200)
    forms = _in_each_form(source, events)
    meters = [_fed(source, items) for items in forms.values()]
    found = {(Totals.of(meter.usage), *meter.problems) for meter in meters}
    times = race({form: (partial(_fed, source, items), len(items)) for form, items in forms.items()})
    right = results.check(f"feed {source}", found, {(stream.total.totals,)})
    return [source, *map(times.get, FORMS), len(events) / stream.calls, right]


def run(options, results):
    dice = Dice(options.seed)
    rows = [_without_usage(source, dice, results) for source in RESPONSES]
    print_table("feed of a text delta, µs", ["source", *FORMS, "json.loads", "dict / loads", "right"], rows)
    rows = [_with_usage(source, dice, results) for source in RESPONSES]
    print_table("feed of the events that count, µs each", ["source", *FORMS, "events per call", "right"], rows)
