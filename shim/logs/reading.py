"""Feeding logs to a meter."""

from __future__ import annotations

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from shim.errors import UsageError
from shim.logs.files import Log, PathOrFile, find
from shim.logs.records import TOO_LONG, Damage, Record, Value, is_whole, values
from shim.meter import Meter
from shim.reader import Reader

_MOST_ENDINGS = 1024


def read(*paths: PathOrFile, source: str | None = None, fresh: bool = False, model: str | None = None) -> Meter:
    """Read files, folders or open binary files into one meter. Each file's source is recognised, unless given.

    What cannot be read goes to `problems`. It raises `OSError` for a missing path, and `UsageError` if files
    were named and none of them is a log.
    """
    return read_logs(find(paths), source, fresh=fresh, model=model)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Reading makes many objects and no cycles, so looking for cycles is a twentieth of its time wasted."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@collector_paused()
def read_logs(logs: Sequence[Log], source: str | None, *, fresh: bool = False, model: str | None = None) -> Meter:
    faults = [(log, fault) for log in logs if (fault := fault_of(log, source))]
    usable = [log for log in logs if not log.fault and _source_for(log, source)]
    if not usable and (named := [log for log in logs if log.is_named]):
        log, fault = next(
            (each for each in faults if each[0].is_named), (named[0], "is empty, so its source is unknown")
        )
        raise UsageError(f"{log.name}: {fault}")
    sources = {_source_for(log, source) for log in usable}
    meter = Meter(source or (sources.pop() if len(sources) == 1 else None), fresh=fresh, model=model)
    ledger, endings = meter._ledger, set[bytes]()
    for log, fault in faults:
        ledger.file = log.name
        (ledger.damage if log.fault or log.damage else ledger.note)(fault)
    for log in usable:
        ledger.file = log.name
        reader = meter._reader(str(_source_for(log, source)))
        reader.begin_file()
        before = ledger.version, len(ledger.problems)
        try:
            with log.records() as records:
                _feed(meter, reader, records, endings)
        except OSError as error:
            ledger.damage(f"cannot be read: {error.strerror}")
        if log.source not in (None, reader.source) and before == (ledger.version, len(ledger.problems)):
            ledger.line = 0
            ledger.damage(f"holds nothing of {reader.source}; it looks like {log.source}")
        meter._books.pack()
    ledger.file, ledger.line = None, 0
    return meter


def _source_for(log: Log, source: str | None) -> str | None:
    """A given source holds for every named file, and picks the files of a folder."""
    return log.source if source is None else source if log.is_named or log.source == source else None


def fault_of(log: Log, source: str | None) -> str | None:
    """Why a file is left out, where the user should know. Other files in a folder are passed over quietly."""
    may_be_log = log.is_named or not log.name.lower().endswith(".json")  # mostly settings and caches
    if log.fault:
        return log.fault if may_be_log else None
    if log.source or log.is_empty or (source and log.is_named):
        return None
    if log.damage and (may_be_log or log.damage is TOO_LONG):
        return f"is of no known source ({log.damage.reason})"
    return "is of no known source" if log.is_named else None


def _feed(meter: Meter, reader: Reader, records: Iterator[Record], endings: set[bytes]) -> None:
    ledger, take_line = meter._ledger, reader.take_line
    for ledger.line, record in records:
        if type(record) is bytes:
            try:
                taken = take_line(record)
            except Exception:
                taken = None  # the way below reports it
            if taken:
                continue
            # A line without usage is not parsed if it ends as a whole one did. One that was cut short does not.
            if taken is False:
                if (ending := _ending(record)) in endings:
                    continue
                if is_whole(record):
                    endings.update([ending] if len(endings) < _MOST_ENDINGS else [])
                    continue
            found: Iterable[Value | Damage] = values(record)
        else:
            found = [record]  # type: ignore[list-item]
        for each in found:
            if isinstance(each, Damage):
                ledger.damage(each.reason)
            elif isinstance(each.value, dict):
                meter._enter(each.value, reader)
            else:
                ledger.damage("not a JSON object")


def _ending(line: bytes) -> bytes:
    """A line's first byte, the end of its last key, and its closing brackets."""
    tail = line[-96:]
    return line[:1] + tail.rpartition(b'":')[0][-4:] + tail[len(tail.rstrip(b'"]} \t\r\n')) :]
