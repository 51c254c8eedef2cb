"""What `shim` made of one of a CLI's outputs, and where that differs from what was served."""

from dataclasses import dataclass

import shim

FIGURES = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")


@dataclass
class Surface:
    """Every figure must be exact, but for the blind spots named here."""

    name: str
    meter: shim.Meter
    served: list
    contexts: list | None = None  # each measured size that a stream showed on the way
    restored_context: int | None = None  # a resumed stream may open with the size that the thread had reached
    hidden_roles: tuple = ()  # their calls may be missing, so the figures must be marked as lower bounds
    may_be_inherited: bool = False  # nothing may be missing, but the stream cannot prove it, so the mark is due
    unreported: tuple = ()
    has_call_output: bool = True

    def faults(self):
        for figure in FIGURES:
            yield from self._spend_faults(figure)
        yield from self._context_faults()
        yield from (f"problem: {problem}" for problem in self.meter.problems)

    def _spend_faults(self, figure):
        found, is_partial = getattr(self.meter.usage, figure), figure in self.meter.usage.partial
        served = sum(getattr(call, figure) for call in self.served)
        hidden = sum(getattr(call, figure) for call in self.served if call.role in self.hidden_roles)
        read = f"{figure}: read {found}{' (partial)' if is_partial else ''}"
        if figure in self.unreported:
            if found is not None:
                yield f"{read}, which the CLI does not report"
        elif hidden or self.may_be_inherited:
            if not (is_partial and served - hidden <= (found or 0) <= served):
                yield f"{read}, expected {served - hidden} to {served} and partial"
        elif found != served or is_partial:
            yield f"{read}, served {served}"

    def _context_faults(self):
        main_calls = [call for call in self.served if call.role == "main"]
        last, context = main_calls[-1], self.meter.context
        outputs = [last.output_tokens] if self.has_call_output else [last.output_tokens, None]
        if (
            not context
            or context.estimated
            or context.input_tokens != last.input_tokens
            or context.output_tokens not in outputs
        ):
            yield f"context: read {context}, served {last.input_tokens} in and {last.output_tokens} out"
        sizes = [call.input_tokens for call in main_calls]
        if self.contexts not in (None, sizes, [self.restored_context, *sizes]):
            yield f"context, call by call: read {self.contexts}, served {sizes}"


def streamed(name, meter, events, served, **blind_spots):
    """Follow the events as a host does, looking only when `feed` says that a figure changed."""
    contexts = []
    for event in events:
        context = meter.feed(event) and meter.context
        if context and not context.estimated and [context.input_tokens] != contexts[-1:]:
            contexts.append(context.input_tokens)
    return Surface(name, meter, served, contexts, **blind_spots)


def saved(name, folder, served, **blind_spots):
    return Surface(name, shim.read(folder), served, **blind_spots)
