"""Finding the logs under some paths, telling their sources, and putting them in order."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice
from stat import S_ISREG
from typing import Any, BinaryIO

from shim.logs.records import Damage, Record, Value, records, values
from shim.providers.mapping import from_epoch, moment
from shim.recognition import recognise

PathOrFile = str | os.PathLike[str] | BinaryIO

_SUFFIXES = (".jsonl", ".ndjson", ".json", ".sse")
_PACKED = tuple(f".jsonl{suffix}" for suffix in (".gz", ".zst"))
_PACKED_STARTS = (b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"PK\x03\x04")
_NOT_LOGS = "tool-results"  # Claude Code keeps tools' output there, which can look like anything
_RECORDS_FOR_SOURCE, _RECORDS_FOR_TIME = 1000, 20
_BUFFER = 2**18


@dataclass
class Log:
    name: str
    is_named: bool  # given by itself, not found in a folder
    path: str | None = None
    stream: Iterator[Record] | None = None  # of a pipe, which can be read only once
    size: int = 0
    source: str | None = None
    time: datetime | None = None
    is_empty: bool = True
    fault: str | None = None  # why it cannot be read
    damage: Damage | None = None  # the first, in a log whose source could not be told
    _file: BinaryIO | None = None
    _is_read: bool = False

    @contextmanager
    def records(self) -> Iterator[Iterator[Record]]:
        if self.stream is not None or self.path is None:
            yield self.stream or iter(())
            return
        try:
            with open(self.path, "rb", _BUFFER) as self._file:
                yield records(self._file)
        finally:
            self._file, self._is_read = None, True

    @property
    def bytes_read(self) -> int:
        """For a progress bar, which asks from another thread."""
        with suppress(ValueError, AttributeError):  # not open
            return int(self._file.raw.tell())  # type: ignore[union-attr]
        return self.size if self._is_read else 0


def find(paths: Iterable[PathOrFile]) -> list[Log]:
    """Each log once, oldest first. Those without timestamps stay where they were given."""
    logs: dict[object, Log] = {}
    for path in paths:
        if not isinstance(path, str | os.PathLike):
            logs[id(path)] = _from_stream(str(getattr(path, "name", "<stream>")), path)
        elif os.path.isdir(path):
            for found in _walk(os.fspath(path), set()):
                _look_at(found, logs, is_named=False)
        else:
            os.stat(path)  # a missing path is the caller's mistake, so it raises
            _look_at(os.fspath(path), logs, is_named=True)
    timed = iter(sorted((log for log in logs.values() if log.time), key=lambda log: (log.time, log.name)))
    return [next(timed) if log.time else log for log in logs.values()]


def _natural(name: str) -> list[Any]:
    """So that run.2 comes before run.10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", name))]


def _walk(folder: str, visited: set[object]) -> Iterator[str]:
    """Logs, and any folder that cannot be listed."""
    try:
        if (identity := _identity(folder, os.stat(folder))) in visited:
            return
        visited.add(identity)
        entries = sorted(os.scandir(folder), key=lambda entry: _natural(entry.name))
    except OSError:
        yield folder
        return
    for entry in entries:
        if entry.is_dir():
            if entry.name != _NOT_LOGS:
                yield from _walk(entry.path, visited)
        elif entry.name.lower().endswith(_SUFFIXES + _PACKED) and (entry.is_file() or entry.is_symlink()):
            yield entry.path


def _identity(path: str, status: os.stat_result) -> object:
    """The same for a file and every link to it."""
    return status.st_dev, status.st_ino or os.path.realpath(path)


def _look_at(path: str, logs: dict[object, Log], *, is_named: bool) -> None:
    log = Log(os.fsencode(path).decode(errors="replace"), is_named, path)
    identity: object = log.name
    try:
        status = os.stat(path)
        identity, log.size = _identity(path, status), status.st_size
        if identity in logs:
            return
        if is_named and not S_ISREG(status.st_mode):
            log = _from_stream(log.name, open(path, "rb"))  # noqa: SIM115 (read later)
        else:
            with open(path, "rb") as file:
                _sniff(log, file, lambda _: None)
    except OSError as error:
        log.fault = f"cannot be read: {error.strerror}"
    logs[identity] = log


def _from_stream(name: str, file: BinaryIO) -> Log:
    log, head = Log(name, is_named=True), list[Record]()
    log.stream = chain(head, _sniff(log, file, head.append))
    return log


def _sniff(log: Log, file: BinaryIO, keep: Callable[[Record], None]) -> Iterator[Record]:
    """Fill in the log's source and time from its first records. Returns the rest."""
    start = file.peek(4)[:4] if hasattr(file, "peek") else b""
    if start.startswith(_PACKED_STARTS):
        log.fault = "is compressed; unpack it first"
    elif (encoding := json.detect_encoding(start)) not in ("utf-8", "utf-8-sig") and start.strip(b"\0"):
        log.fault = f"is in {encoding.upper()}; save it as UTF-8"
    if log.fault:
        return iter(())
    rest, damage, count = records(file), None, 0
    for record in islice(rest, _RECORDS_FOR_SOURCE):
        keep(record)
        for found in values(record[1]) if isinstance(record[1], bytes) else [record[1]]:
            log.is_empty, count = False, count + 1
            if isinstance(found, Damage):
                damage = damage or found
            elif isinstance(found, Value) and isinstance(found.value, dict):
                log.source = log.source or recognise(found.value)
                log.time = log.time or _time_of(found.value)
            if log.source and (log.time or count >= _RECORDS_FOR_TIME):
                return rest
    log.damage = damage
    return rest


def _time_of(event: dict[str, Any]) -> datetime | None:
    milliseconds = event.get("emittedAtMs")
    if type(milliseconds) is int and milliseconds.bit_length() < 64:
        return from_epoch(milliseconds / 1000)
    return moment(event.get("timestamp") or event.get("written_at"))
