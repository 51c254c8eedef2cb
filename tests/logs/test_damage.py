"""Damaged and oversized input: every good record is kept, and each bad one is listed."""

import json
import subprocess
import sys

import pytest

import shim
from events import counts, record, tool_result
from shim.logs.records import DEEPEST, LONGEST

A, B, C = (json.dumps(record(id, counts(n, output=1))).encode() for id, n in (("a", 1), ("b", 10), ("c", 100)))
TOOL = json.dumps(tool_result('if (x) { return {"a": [1]}; }\n' * 4)).encode()


def read(tmp_path, *lines):
    path = tmp_path / "log.jsonl"
    path.write_bytes(b"\n".join(lines))
    meter = shim.read(path)
    return meter, [int(problem.removeprefix(f"{path}:").partition(":")[0]) for problem in meter.problems]


@pytest.mark.parametrize(
    ("lines", "input_tokens", "places"),
    [
        ((A, B, C[:-40]), 11, [3]),
        ((A[:50], B, C), 110, [1]),
        ((A, B + C), 111, [2]),
        ((A, B + b"\0" * 500, b"\0" * 99 + C), 111, [2, 3]),
        ((A, TOOL, TOOL[:150] + B, C), 111, [3]),
        ((A, TOOL, B[:120] + TOOL, C), 101, [3]),
        ((A, B[:100] + "é".encode()[:1] + C), 101, [2]),
        ((b"Warning: not JSON", A, b"5", B), 11, [1, 3]),
        ((A, B.replace(b": 10,", b": -10,"), B.replace(b": 10,", b": -10,"), C), 101, [2, 3]),
        ((b"[" + A + b",", B + b",", C[:30]), 11, [3]),
        ((b"[" + A + b",", b"null,", B + b",", C + b"]"), 111, [2]),
        ((b"[" + A + b",", TOOL[:70] + b",", B + b",", C + b"]"), 111, [2]),
        ((A[:50], b"\0\0" + B, C), 110, [1, 2]),
    ],
)
def test_good_records_are_kept(tmp_path, lines, input_tokens, places):
    meter, found = read(tmp_path, *lines)
    assert (meter.usage.input_tokens, sorted(set(found))) == (input_tokens, places)
    assert "input_tokens" in meter.usage.partial


@pytest.mark.parametrize("line", [TOOL, A], ids=["tool result", "repeated block"])
def test_a_line_that_is_not_parsed_is_still_found_cut_at_any_place(tmp_path, line):
    unnoticed = [cut for cut in range(1, len(line)) if read(tmp_path, TOOL, A, A, line[:cut], B)[1] != [4]]
    assert unnoticed == []


def nested(depth):
    return B[:-1] + b', "deep": ' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}"


@pytest.mark.parametrize("as_array", [False, True])
@pytest.mark.parametrize(("depth", "input_tokens"), [(DEEPEST, 111), (DEEPEST + 1, 101), (1_000_000, 101)])
def test_the_limit_on_nesting(tmp_path, depth, input_tokens, as_array):
    lines = (b"[", A + b",", nested(depth) + b",", C, b"]") if as_array else (A, nested(depth), C)
    meter, _ = read(tmp_path, *lines)
    assert meter.usage.input_tokens == input_tokens
    assert ["nested deeper than" in problem for problem in meter.problems] == [True] * (depth > DEEPEST)


CAPPED = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (int(sys.argv[2]) << 20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
import shim
meter = shim.read(sys.argv[1])
print(json.dumps([meter.usage.input_tokens, meter.problems]))
"""


def read_capped(tmp_path, pieces, mebibytes):
    path = tmp_path / "big.jsonl"
    try:
        with path.open("wb") as file:
            file.writelines(pieces)
        return json.loads(subprocess.check_output([sys.executable, "-P", "-c", CAPPED, path, str(mebibytes)]))
    finally:
        path.unlink()


def padded(size):
    head = B[:-1] + b', "pad": "'
    blocks, rest = divmod(size - len(head) - 2, 2**20)
    return [head, *[b"x" * 2**20] * blocks, b"x" * rest, b'"}']


linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it caps the address space")


@linux_only
@pytest.mark.parametrize(("size", "input_tokens"), [(LONGEST, 111), (LONGEST + 1, 101), (LONGEST * 3, 101)])
def test_the_limit_on_a_line(tmp_path, size, input_tokens):
    found, problems = read_capped(tmp_path, [A, b"\n", *padded(size), b"\r\n", C], 1300)
    assert found == input_tokens
    assert ["big.jsonl:2: longer than the limit" in problem for problem in problems] == [True] * (size > LONGEST)


@linux_only
def test_the_limit_on_a_document(tmp_path):
    assert read_capped(tmp_path, [b"[\n", A, b",\n", *padded(LONGEST - 1000), b"\n]"], 1300) == [11, []]
    with (tmp_path / "over.json").open("wb") as file:
        file.writelines([b"[\n", *[TOOL * 1000 + b",\n"] * (LONGEST // len(TOOL * 1000) + 1), B, b"]"])
    (tmp_path / "small.jsonl").write_bytes(A)
    meter = shim.read(tmp_path)
    (tmp_path / "over.json").unlink()
    assert meter.usage.input_tokens == 1
    assert "longer than the limit" in meter.problems[0]


@linux_only
def test_memory_follows_the_calls_and_not_the_bytes(tmp_path):
    line = json.dumps(tool_result("x" * 2**19)).encode() + b"\n"
    assert read_capped(tmp_path, [A, b"\n", *[line] * 400, B], 200) == [11, []]


@linux_only
def test_the_search_through_damage_is_bounded(tmp_path):
    found, problems = read_capped(tmp_path, [A, b"\n", b'{"a":1,{"' * 500_000, b"\n", C], 400)
    assert (found, len(problems)) == (101, 2)
