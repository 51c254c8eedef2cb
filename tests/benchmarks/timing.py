"""CPU time of work in this process."""

import gc
import time
from collections import deque

ROUNDS = 9
SECONDS_PER_ROUND = 0.015


def seconds(work, repeats=1):
    start = time.process_time()
    for _ in range(repeats):
        work()
    return (time.process_time() - start) / repeats


def each(function, items):
    """A job for `race`. The loop runs in C, since one in Python costs as much as the fastest work timed."""
    return (lambda: deque(map(function, items), maxlen=0)), len(items)


def race(jobs):
    """Best microseconds per operation of each named (work, operations). Jobs take turns, so noise hits all alike."""
    gc.collect()
    gc.freeze()  # the collector stays on, but does not walk the inputs and the SDKs
    for work, _ in jobs.values():
        work()  # loads whatever is lazy
    repeats = {name: 1 + int(SECONDS_PER_ROUND / max(seconds(work), 1e-6)) for name, (work, _) in jobs.items()}
    rounds = [{name: seconds(work, repeats[name]) for name, (work, _) in jobs.items()} for _ in range(ROUNDS)]
    return {name: min(times[name] for times in rounds) * 1e6 / count for name, (_, count) in jobs.items()}
