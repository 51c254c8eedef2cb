"""What the readers of the model APIs share: whole responses, and streams of one request after another."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from shim.call import Call
from shim.errors import UsageError
from shim.providers.mapping import MAIN_COUNTS, foreign_usage, unfinished
from shim.providers.sightings import earlier_sighting, is_final
from shim.providers.validation import Validator
from shim.reader import Reader, decoded, fields_of
from shim.usage import UNREPORTED

_USAGE_KEYS = ("usage", "usageMetadata", "usage_metadata")


@dataclass(repr=False, eq=False)
class ApiReader(Reader):
    validator: ClassVar[Validator[Any]]
    usage_key: ClassVar[str] = "usage"

    span: int | None = None
    current: int | None = None  # the call whose stream was fed last
    current_id: str | None = None
    finished: int | None = None  # the same call, if its stream has ended

    @staticmethod
    def to_call(event: Any) -> Call:
        """Map a whole response."""
        raise NotImplementedError

    @classmethod
    def validate(cls, event: object) -> Any:
        """The slower way to the model, for all but plain responses that have usage."""
        model = cls.validator.from_value(event)
        if getattr(model, cls.usage_key) is None:
            for key in _USAGE_KEYS:
                if fields_of(event).get(key):
                    raise foreign_usage(cls.source, key)
            if not MAIN_COUNTS.isdisjoint(fields_of(event)):
                raise UsageError(f"{cls.source}: {cls.usage_key} is missing; pass the whole response, not its usage")
        return model

    @classmethod
    def parse(cls, response: object) -> Call:
        if type(response) is not dict and isinstance(response, bytes | str | bytearray):
            event = cls.validator.from_json(response)
        else:
            event = cls.validator.from_value(response)
        if event is not None and (call := cls.to_call(event)).usage is not UNREPORTED:
            return call
        return cls.to_call(cls.validate(decoded(cls.source, response)))

    def whole(self, call: Call) -> None:
        """Enter a whole response. One that shares only its id with an earlier one is another request."""
        key, ledger = call.id or None, self.ledger
        if key is not None and key in ledger.keys and is_final(known := ledger.calls[ledger.keys[key]]):
            if call.usage is UNREPORTED or known.usage.counts == call.usage.counts:
                return
            # An SDK builds its final message from the stream, and may leave passes or the prompt out.
            if key == self.current_id and (known.passes or known.usage.output_tokens == call.usage.output_tokens):
                return
            key = f"{key}#{call.usage.counts}"
        self._enter(call, key, None if key is None else earlier_sighting(ledger, key, call, may_grow=True), True)

    def piece(self, call: Call, *, done: bool, opens: bool = False, trails: bool = False) -> None:
        """Enter a snapshot of a streamed request. A later snapshot replaces an earlier one.

        One that `trails` has nothing but usage, and may restate that of the stream that has just finished.
        """
        ledger, key = self.ledger, call.id or None
        if not done:
            call.usage = unfinished(call.usage)
        if key is None:
            index = None if opens else self._unnamed_stream(call, trails=trails)
        else:
            index = earlier_sighting(ledger, key, call, may_grow=not opens)
            if done and call.usage is not UNREPORTED:
                # A new stream that ends differently from the one that had its id is another request.
                name = f"{key}#{call.usage.counts}"
                if name in ledger.keys:
                    index = ledger.keys[name]
                elif index is not None and index != self.finished and _ended_otherwise(ledger.calls[index], call):
                    index = None
                ledger.keys[name] = len(ledger.calls) if index is None else index
        self.current, self.current_id = self._enter(call, key, index, done), call.id
        self.finished = self.current if done else None

    def _unnamed_stream(self, call: Call, *, trails: bool) -> int | None:
        """With no id, a snapshot continues the last stream if that is still open and has the same prompt."""
        if self.current is None:
            return None
        known = self.ledger.calls[self.current]
        is_open = self.finished is None or trails
        before, now = known.context, call.context
        return self.current if is_open and (not before or not now or before.input_tokens == now.input_tokens) else None

    def _enter(self, call: Call, key: str | None, index: int | None, done: bool) -> int:
        ledger = self.ledger
        if index is None:
            if self.span is None:
                ledger.thread(self.source)
                self.span = ledger.open_span(self.source)
            call.thread = self.source
            is_unique = call.id and call.id not in ledger.turn_by_id
            call.turn = call.id if is_unique else f"{self.source}:{len(ledger.calls) + 1}"
            index = ledger.add(call, self.span, key)
        elif call.usage != UNREPORTED and (is_final(call) or not _has_ended(ledger.calls[index])):
            call.service_tier = call.service_tier or ledger.calls[index].service_tier
            ledger.replace(index, call)
        if done:
            ledger.turn(str(ledger.calls[index].turn), self.source).done = True
        return index


def _has_ended(call: Call) -> bool:
    """A snapshot with no output looks final, but Gemini also opens a stream with one."""
    return is_final(call) and bool(call.usage.output_tokens)


def _ended_otherwise(known: Call, call: Call) -> bool:
    return _has_ended(known) and known.usage.output_tokens != call.usage.output_tokens
