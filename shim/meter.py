"""The state machine that follows a stream of events. It does no I/O."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from shim import saving
from shim.accounts.books import Books, Remainder
from shim.accounts.ledger import Ledger, TurnState
from shim.accounts.totals import is_zero
from shim.accounts.views import Listing, Lookup
from shim.call import Call, Context
from shim.errors import UsageError
from shim.reader import Reader, decoded, fields_of
from shim.recognition import recognise
from shim.sources import reader_type
from shim.usage import Usage

FORMAT_VERSION = 1


@dataclass(frozen=True, slots=True)
class Turn:
    """A prompt and all that it caused. For a model API, one request."""

    id: str
    usage: Usage
    calls: Sequence[Call]
    done: bool
    thread: str
    reported_total: Usage | None  # the provider's own figure for the turn, as sent
    reported_cost_usd: Decimal | None


@dataclass(frozen=True, slots=True)
class Thread:
    """A conversation. A subagent has a thread of its own, whose `session` is the main thread's id."""

    id: str
    usage: Usage
    context: Context | None
    session: str
    reported_total: Usage | None
    reported_cost_usd: Decimal | None


class Meter:
    """Feed it every event; read spend and context at any time.

    `fresh` says that the sessions start here, so that no running total holds an earlier run. `model` is used
    where the events name none. With `source=None`, each event's source is recognised from its shape.
    """

    def __init__(self, source: str | None, *, fresh: bool = False, model: str | None = None) -> None:
        self._start(source, Ledger(fresh, model), {})

    def _start(self, source: str | None, ledger: Ledger, readers: dict[str, Reader]) -> None:
        self._ledger, self._books, self._readers = ledger, Books(ledger), readers
        for reader in readers.values():
            reader.ledger = ledger
        self._only = None if source is None else self._reader(source)

    def _reader(self, source: str) -> Reader:
        if source not in self._readers:
            self._readers[source] = reader_type(source)()
            self._readers[source].ledger = self._ledger
        return self._readers[source]

    def feed(self, event: object) -> bool:
        """Take a dict, JSON text or an SDK's object. True if a figure changed.

        It never raises: what cannot be read goes to `problems`, and the totals become lower bounds.
        """
        try:
            if type(event) is dict and self._only.passes_over(event):  # type: ignore[union-attr]
                return False
        except Exception:
            pass  # an odd event, or no one source: both are dealt with below
        version = self._ledger.version
        self._enter(event, self._only)
        return self._ledger.version != version

    def _enter(self, event: object, reader: Reader | None) -> None:
        name = reader.source if reader else "event"
        try:
            if isinstance(event, str | bytes) and not event.strip():
                return
            event = decoded(name, event)
            fields = fields_of(event)
            if reader is None:
                if (source := recognise(fields)) is None:
                    return
                reader = self._reader(source)
            if not fields or not reader.passes_over(fields):
                reader.take(event)
        except UsageError as error:
            self._ledger.damage(str(error))
        except Exception as error:  # the host must go on, whatever was sent
            self._ledger.damage(f"{name}: an event of an unexpected shape was skipped ({type(error).__name__})")

    @property
    def source(self) -> str | None:
        """None if there are several, as when logs of two agents are read together."""
        return next(iter(self._readers)) if len(self._readers) == 1 else None

    @property
    def usage(self) -> Usage:
        """All that the input shows to have been spent. It can exceed the sum of `calls`."""
        return self._books.usage()

    @property
    def by_model(self) -> dict[str, Usage]:
        return self._books.by_model()

    @property
    def context(self) -> Context | None:
        """That of the main thread last active. None if it is unknown."""
        return None if self._ledger.active is None else self._context(self._ledger.active)

    @property
    def session(self) -> str | None:
        """The id of the main thread last active."""
        return self._ledger.active

    @property
    def reported_total(self) -> Usage | None:
        """The provider's own latest running total for that thread, as sent. It can include earlier runs."""
        return None if self._ledger.active is None else self._ledger.threads[self._ledger.active].reported_total

    @property
    def reported_cost_usd(self) -> Decimal | None:
        """The provider's own figure for as much of this spend as it priced."""
        return self._books.reported_cost()

    @property
    def calls(self) -> Sequence[Call]:
        return Listing(self._ledger.calls)

    @property
    def turns(self) -> Sequence[Turn]:
        return Listing(self._ledger.turns, self._turn)

    @property
    def threads(self) -> Mapping[str, Thread]:
        return Lookup(self._ledger.threads, self._thread)

    @property
    def remainders(self) -> list[Remainder]:
        """Spend that is known only from totals. With `calls`, it adds up to `usage`."""
        return [each for cover in self._books.covers() for each in cover.remainders if not is_zero(each.usage)]

    @property
    def problems(self) -> list[str]:
        return list(self._ledger.problems.values())

    def _context(self, thread: str) -> Context | None:
        state = self._ledger.threads[thread]
        size = state.gauge if state.last_call is None else self._ledger.calls[state.last_call].context
        return size and Context(size.input_tokens, size.output_tokens, state.window, size.estimated)

    def _turn(self, state: TurnState) -> Turn:
        calls = Listing(state.calls.copy(), self._ledger.calls.__getitem__)
        cost = None if state.span is None else self._ledger.spans[state.span].cost_usd
        return Turn(
            state.id, self._books.turn_usage(state), calls, state.done, state.thread, state.reported_total, cost
        )

    def _thread(self, thread: str) -> Thread:
        state = self._ledger.threads[thread]
        usage, context = self._books.thread_usage(thread), self._context(thread)
        return Thread(thread, usage, context, state.session, state.reported_total, state.reported_cost_usd)

    def to_dict(self) -> dict[str, Any]:
        """The whole state in plain JSON types. It holds ids and counts, and no text."""
        return {
            "version": FORMAT_VERSION,
            "source": self._only and self._only.source,
            "ledger": saving.dump(self._ledger),
            "readers": {source: saving.dump(reader) for source, reader in self._readers.items()},
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Meter:
        """A meter that continues where the saved one stopped."""
        version = saved.get("version") if isinstance(saved, Mapping) else None
        if type(version) is not int or version < 1:
            raise UsageError("saved meter: no format version")
        if version > FORMAT_VERSION:
            raise UsageError(
                f"saved meter: format version {version} is newer than {FORMAT_VERSION}; upgrade usage-shim to open it"
            )
        parts = saving.load(_Saved, saved, "saved meter")
        readers = {name: saving.load(reader_type(name), state, "saved meter") for name, state in parts.readers.items()}
        meter = cls.__new__(cls)
        meter._start(parts.source, parts.ledger, readers)
        try:
            meter._books.usage()
        except LookupError:
            raise UsageError("saved meter: its records do not fit together") from None
        return meter

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_dict, (self.to_dict(),)

    def __repr__(self) -> str:
        return f"<Meter {self.source or 'of several sources'}: {len(self.calls)} calls, {self.usage!r}>"


@dataclass
class _Saved:
    source: str | None
    ledger: Ledger
    readers: dict[str, dict[str, Any]]
