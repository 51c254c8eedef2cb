"""From a log's bytes to its JSON values, whether it is JSON Lines, one document or server-sent events."""

from __future__ import annotations

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, BinaryIO

from pydantic_core import SchemaValidator, core_schema, from_json

LONGEST = 256 * 2**20  # bytes in a line, or in a document that is not JSON Lines
DEEPEST = 256

_SSE_FIELDS = (b"data:", b"event:", b"id:", b"retry:", b":")
_SPACE = re.compile(r"[ \t\r\n\ufeff]*")
_LINE_END = re.compile(r"[\r\n]")
_RECORD_START = re.compile(r'\{\s*"')
_AFTER_RECORD = re.compile(r"[\s\0]*(?:\{|\Z)")
_AFTER_ITEM = re.compile(r"\s*(?:,\s*\{|\]\s*\Z)")
_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.)*+"?|(?P<opens>[\[{]+)|(?P<closes>[\]}]+)')
_ANY_OBJECT = SchemaValidator(core_schema.typed_dict_schema({}))
_DECODER = json.JSONDecoder()


@dataclass(frozen=True, slots=True)
class Damage:
    reason: str


TOO_LONG = Damage(f"longer than the limit of {LONGEST >> 20} MiB, so it was skipped")
TOO_DEEP = Damage(f"nested deeper than the limit of {DEEPEST} levels, so it was skipped")
BROKEN = Damage("not valid JSON, or cut short")


@dataclass(frozen=True, slots=True)
class Value:
    value: Any


# A line of JSON Lines stays bytes, so that a reader can pass over it unparsed.
Record = tuple[int, bytes | Value | Damage]


def records(file: BinaryIO) -> Iterator[Record]:
    """Each record, with the number of the line where it starts."""
    lines = _lines(file)
    head: list[tuple[int, bytes | Damage]] = []
    texts: list[bytes] = []
    for number, line in lines:
        head.append((number, line.removeprefix(BOM_UTF8) if isinstance(line, bytes) else line))
        if isinstance(line := head[-1][1], Damage):
            break
        texts += filter(None, [line.strip(b"\0 \t\r\n")])
        if len(texts) == 2 or (texts and not _is_open(texts[0])):
            break
    lines = chain(head, lines)
    if texts and texts[0].startswith(_SSE_FIELDS):
        return _events(lines)
    if len(texts) == 2 and (texts[0].startswith(b"[") or _is_open(texts[1]) or not texts[1].startswith(b"{")):
        return _document(lines)
    return lines


def _is_open(text: bytes) -> bool:
    """Whether a line starts a JSON value that it does not finish."""
    if not re.match(rb"\{|\[\s*(?:\{|$)", text):
        return False
    try:
        from_json(text)
    except ValueError as error:
        return "EOF" in str(error)
    return False


def _lines(file: BinaryIO) -> Iterator[tuple[int, bytes | Damage]]:
    for number, line in enumerate(iter(partial(file.readline, LONGEST + 2), b""), 1):
        if len(line) > LONGEST and len(line) - line.endswith(b"\n") - line.endswith(b"\r\n") > LONGEST:
            while line and not line.endswith(b"\n"):
                line = file.readline(2**20)
            yield number, TOO_LONG
        else:
            yield number, line


def _events(lines: Iterable[tuple[int, bytes | Damage]]) -> Iterator[Record]:
    """The data of each server-sent event. Saved streams often lose their empty lines, so those are not needed."""
    start, data, size = 0, list[bytes](), 0
    split = (
        (number, part) for number, line in lines for part in ([line] if isinstance(line, Damage) else line.splitlines())
    )
    for number, line in chain(split, [(0, b"")]):
        is_data = isinstance(line, bytes) and line.startswith(b"data:")
        text = line[5:].strip() if isinstance(line, bytes) and is_data else b""
        if data and (not is_data or size > LONGEST or (len(data) == 1 and not _is_open(data[0]))):
            yield start, b"\n".join(data) if size <= LONGEST else TOO_LONG
            data, size = [], 0
        if text and text != b"[DONE]":
            start, size = start if data else number, size + len(text)
            data.append(text)
        elif isinstance(line, Damage) or (line.strip() and not line.startswith(_SSE_FIELDS)):
            yield number, line


def _document(lines: Iterable[tuple[int, bytes | Damage]]) -> Iterator[Record]:
    data = bytearray()
    for _, line in lines:
        if isinstance(line, Damage) or len(data) + len(line) > LONGEST:
            yield 1, TOO_LONG
            return
        data += line
    text, number, position = data.decode(errors="replace"), 1, 0
    del data
    for start, found in _scan(text):
        number, position = number + text.count("\n", position, start), start
        yield number, found


def is_whole(line: bytes) -> bool:
    """Whether a line is one JSON object. It builds no Python objects, however long the line."""
    try:
        _ANY_OBJECT.validate_json(line)
    except ValueError:
        return False
    return True


def values(line: bytes) -> Iterator[Value | Damage]:
    """What a line holds: mostly one value, but perhaps none, an array of them, or damage with records beside it."""
    if not line.lstrip().startswith(b"["):
        try:
            yield Value(from_json(line))
        except ValueError:
            pass
        else:
            return
    for _, found in _scan(line.decode(errors="replace")):
        yield found


def _scan(text: str) -> Iterator[tuple[int, Value | Damage]]:
    """Top-level values and the items of top-level arrays. After damage it looks for the next whole record."""
    position, in_array, is_lost, previous_end = 0, False, False, None
    effort = 64 * len(text) + 2**20  # keeps the search through damage linear
    while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        if not is_lost and text[position] in (",]" if in_array else "["):
            in_array, position, previous_end = text[position] != "]", position + 1, None
            continue
        try:
            value, end = _DECODER.raw_decode(text, position)
            if in_array and not is_lost and not isinstance(value, dict):
                yield position, Value(value)
                position = end
                continue
            after = _AFTER_ITEM if in_array else _AFTER_RECORD
            is_record = isinstance(value, dict) and (not is_lost or after.match(text, end))
        except RecursionError:
            yield position, TOO_DEEP
            position = _end_of(text, position)
            continue
        except ValueError as error:
            is_record, end = False, getattr(error, "pos", len(text))
        if is_record:
            if previous_end is not None and not _LINE_END.search(text, previous_end, end):
                yield position, Damage("two records share one line; both were kept")
            yield position, TOO_DEEP if _is_too_deep(value) else Value(value)
            # After damage in an array, this may be an item of a list inside the damaged record.
            position, is_lost, previous_end = end, is_lost and in_array, None if in_array else end
            continue
        if not is_lost:
            yield position, BROKEN
        effort -= end - position + end // 32  # an error also counts the lines before it, though quickly
        start = _RECORD_START.search(text, position + 1)
        if start is None:
            return
        if effort < 0:
            yield position, Damage("too damaged to search for more records")
            return
        position, is_lost, previous_end = start.start(), True, None
    if in_array:
        yield position, BROKEN


def _end_of(text: str, start: int) -> int:
    """Where a value ends that is too deep to parse."""
    depth = 0
    is_whole_line = start == 0 and text.find("\n", 0, -2) < 0
    for token in () if is_whole_line else _BRACKETS.finditer(text, start):
        depth += len(token["opens"] or "") - len(token["closes"] or "")
        if depth <= 0:
            return token.end() + depth
    return len(text)


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(DEEPEST):
        children = chain.from_iterable(each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [child for child in children if isinstance(child, dict | list)]):
            return False
    return True
