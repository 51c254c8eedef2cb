"""What a meter needs from a source."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from shim.call import Call
from shim.errors import UsageError
from shim.usage import UNREPORTED

if TYPE_CHECKING:
    from shim.accounts.ledger import Ledger


class Reader:
    """Turns one source's events into entries of a ledger. A subclass is a dataclass of its saved state."""

    source: ClassVar[str]
    ledger: Ledger

    def passes_over(self, event: dict[str, Any]) -> bool:
        """Whether an event surely holds no usage. It runs on every text delta, so it validates nothing."""
        raise NotImplementedError

    def take(self, event: object) -> None:
        """Enter a dict or an SDK's object. Raises `UsageError`."""
        raise NotImplementedError

    def take_line(self, line: bytes) -> bool | None:
        """Enter a line of a log without building a dict.

        True if it was entered, False if it surely holds no usage, and None if it must go through `take`.
        """
        return None

    def begin_file(self) -> None:
        """Another file starts, and so perhaps another process."""

    @classmethod
    def parse(cls, response: object) -> Call:
        """For an agent, the one event is read as a run of its own."""
        from shim.accounts.books import Books
        from shim.accounts.ledger import Ledger

        reader = cls()
        reader.ledger = ledger = Ledger()
        reader.take(decoded(cls.source, response))
        call = ledger.calls[-1] if ledger.calls else Call(cls.source, usage=Books(ledger).usage() or UNREPORTED)
        call.problems = tuple(ledger.problems.values())
        return call


def decoded(source: str, event: object) -> object:
    """JSON text as its value; anything else as it is."""
    if not isinstance(event, str | bytes | bytearray):
        return event
    import json  # a program that parses only dicts starts sooner without it

    try:
        return json.loads(event)
    except (ValueError, RecursionError):
        raise UsageError(f"{source}: not JSON, or nested too deeply") from None


def fields_of(event: object) -> dict[str, Any]:
    """The top level of a dict or of an SDK's object, without copying it."""
    return event if isinstance(event, dict) else getattr(event, "__dict__", {})


def may_hold_counts(line: bytes) -> bool:
    """Most bytes of a log go through this search, and this is the quickest way that CPython has to do it."""
    return line.rfind(b'"output_tok') >= 0
