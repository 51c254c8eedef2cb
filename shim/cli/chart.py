"""A session's context, call by call, against its window."""

from bisect import bisect_left
from math import ceil

from shim.meter import Meter

_HEIGHT, _MOST_COLUMNS, _WIDEST_BAR = 6, 66, 3
_EIGHTHS = " ▁▂▃▄▅▆▇█"


def chart(meter: Meter) -> list[str]:
    """Empty unless the input is of one session."""
    sizes: dict[int, int] = {}
    thread = None
    for index, call in enumerate(meter.calls):
        if call.role == "main":
            if sizes and call.thread != thread:
                return []
            thread, sizes[index] = call.thread, context.input_tokens if (context := call.context) else 0
    prompts = list(sizes.values())
    if len(prompts) < 2 or not any(prompts):
        return []
    state = meter._ledger.threads[str(thread)]
    top, per_column = max(state.window or 0, *prompts), ceil(len(prompts) / _MOST_COLUMNS)
    columns = [max(prompts[start : start + per_column]) for start in range(0, len(prompts), per_column)]
    width = min(_WIDEST_BAR, _MOST_COLUMNS // len(columns))
    heights = [ceil(size * _HEIGHT * 8 / top) for size in columns]
    lines = []
    for level in reversed(range(_HEIGHT)):
        bars = "".join(_EIGHTHS[min(8, max(0, height - 8 * level))] * width for height in heights)
        label = f"{top:,}" if level == _HEIGHT - 1 else ""
        lines.append(f"{label:>11} │{bars}".rstrip())
    # A mark goes under the first call after each compaction.
    indexes = list(sizes)
    marked = {min(bisect_left(indexes, calls) // per_column, len(columns) - 1) for calls in state.compactions}
    lines.append(f"{0:>11} └" + "".join(("▲" if i in marked else "─").ljust(width, "─") for i in range(len(columns))))
    notes = [f"{len(prompts):,} calls", "top: the window" if top == state.window else "top: the largest call"]
    return [*lines, " " * 13 + "; ".join(notes + ["▲ compaction"] * bool(marked))]
