"""What several exports need."""

from typing import Any

from shim.meter import Meter, Turn
from shim.usage import Usage


def reported(fields: dict[str, Any]) -> dict[str, Any]:
    """Leave out what was not reported."""
    return {name: value for name, value in fields.items() if value is not None}


def current_turn(meter: Meter) -> Turn | None:
    """The latest turn of the main thread last active. Subagents' own turns may have begun since."""
    return next((turn for turn in reversed(meter.turns) if turn.thread == meter.session), None)


def session_spend(meter: Meter) -> Usage:
    """Of the main thread last active and its subagents."""
    threads = meter._ledger.threads
    if all(state.session == meter.session for state in threads.values()):
        return meter.usage
    return sum((meter.threads[id].usage for id, state in threads.items() if state.session == meter.session), Usage())
