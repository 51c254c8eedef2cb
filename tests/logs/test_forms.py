"""Files as people save them give the clean file's result."""

import gzip
import io
import json
import os
from itertools import permutations

import pytest

import shim
from events import counts, figures, record, write_lines
from recordings import FIXTURES

SAMPLES = {
    "transcript": next((FIXTURES / "claude-code/2.1.358/subagent_haiku/transcripts").glob("*.jsonl")),
    "stream": FIXTURES / "claude-code/2.1.358/subagent_haiku/partial.jsonl",
    "rollout": next((FIXTURES / "codex/0.177.4/app_compact_remote").glob("rollout*")),
    "app-server": FIXTURES / "codex/0.177.4/app_compact_remote/app_server.1.jsonl",
}


def mapped(value, change):
    if isinstance(value, dict):
        return change({key: mapped(child, change) for key, child in value.items()})
    return [mapped(item, change) for item in value] if isinstance(value, list) else value


def lines(events, end="\n", **options):
    return "".join(json.dumps(event, **options) + end for event in events)


def with_nulls(fields):
    is_usage = "input_tokens" in fields and "cached_input_tokens" not in fields
    return {**dict.fromkeys(("iterations", "speed", "server_tool_use") if is_usage else ()), **fields}


FORMS = {
    "CRLF": lambda events: lines(events, "\r\n"),
    "CR": lambda events: lines(events, "\r"),
    "byte-order mark": lambda events: "\ufeff" + lines(events),
    "empty lines": lambda events: "\n" + lines(events, "\n \n\r\n"),
    "no last newline": lambda events: lines(events).rstrip(),
    "sorted keys": lambda events: lines(events, sort_keys=True),
    "reversed keys": lambda events: lines(mapped(events, lambda fields: dict(reversed(fields.items())))),
    "odd spacing": lambda events: "  " + lines(events, " \n\t", separators=(" ,\t", " : ")),
    "pretty-printed": lambda events: lines(events, indent=2),
    "pretty-printed, no indent": lambda events: lines(events, indent=0),
    "array": json.dumps,
    "pretty array with a mark": lambda events: "\ufeff" + json.dumps(events, indent=1).replace("\n", "\r\n"),
    "array of lines": lambda events: "[" + ",\n".join(map(json.dumps, events)) + "]",
    "non-ASCII": lambda events: lines([{"note": "größe 日本語 \u2028\x85🙂", **e} for e in events], ensure_ascii=False),
    "lone surrogates": lambda events: lines([{"note": "\ud83d", **event} for event in events]),
    "nulls": lambda events: lines([{"agentId": None, "id": None, **event} for event in mapped(events, with_nulls)]),
}


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.parametrize("form", FORMS)
def test_each_form(sample, form, tmp_path):
    events = [json.loads(line) for line in SAMPLES[sample].read_bytes().splitlines()]
    path = tmp_path / "größe 日本語.jsonl"
    path.write_bytes(FORMS[form](events).encode())
    assert figures(shim.read(path)) == figures(shim.read(SAMPLES[sample]))


@pytest.mark.parametrize(
    "text",
    [
        "data: A\n\ndata:B\n\ndata: [DONE]\n\n",
        "\ufeff: hi\r\nevent: x\r\ndata: A\r\ndata: B",
        "data: C\n",
        "data: A\r\rdata: B\r\r",
    ],
)
def test_server_sent_events(text, tmp_path):
    first = json.dumps({"id": "c", "choices": [{"delta": {}}]})
    last = {"id": "c", "choices": [], "usage": {"prompt_tokens": 5, "completion_tokens": 2}}
    split = json.dumps(last, indent=1).replace("\n", "\ndata: ")
    text = text.replace(" A", f" {first}").replace("B", json.dumps(last)).replace(" C", f" {split}")
    (tmp_path / "a.sse").write_bytes(text.encode())
    meter = shim.read(tmp_path)
    assert (meter.source, meter.usage, meter.problems) == ("openai-chat", shim.Usage(5, None, None, 2), [])


def test_the_same_file_twice_or_through_links_counts_once(tmp_path):
    # Bedrock's responses have no ids, so only the file's identity can tell.
    path = write_lines(tmp_path / "logs/a.jsonl", [{"usage": {"inputTokens": 5, "outputTokens": 1}}])
    (tmp_path / "logs/soft.jsonl").symlink_to(path)
    (tmp_path / "logs/loop").symlink_to(tmp_path / "logs")
    os.link(path, tmp_path / "hard.jsonl")
    assert shim.read(path, str(path), tmp_path).usage.input_tokens == 5


@pytest.mark.parametrize(
    "pattern",
    [
        "claude-code/2.1.358/fork_after_compact/transcripts/*",
        "claude-code/2.1.358/resume/stream.*",
        "codex/0.142.5/app_subagent_fork/rollout*",
    ],
)
def test_logs_in_any_order(pattern):
    first, *others = (figures(shim.read(*paths)) for paths in permutations(FIXTURES.glob(pattern)))
    assert others
    assert all(other == first for other in others)


def test_logs_without_times_are_read_in_the_order_given(tmp_path):
    small, large = (write_lines(tmp_path / f"{n}.jsonl", [{"type": "message", "usage": counts(n)}]) for n in (9, 10))
    assert [shim.read(*paths).context.input_tokens for paths in ([small, large], [large, small], [tmp_path])] == [
        10,
        9,
        10,
    ]


def test_an_open_file():
    assert shim.read(io.BytesIO(SAMPLES["stream"].read_bytes())).usage == shim.read(SAMPLES["stream"]).usage


@pytest.mark.parametrize(
    ("encode", "cause"),
    [
        (lambda text: text.encode("utf-16"), "is in UTF-16; save it as UTF-8"),
        (lambda text: gzip.compress(text.encode()), "is compressed"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause_and_stops_no_other(encode, cause, tmp_path):
    bad = tmp_path / "bad.jsonl"
    bad.write_bytes(encode(json.dumps(record("b", counts(9)))))
    with pytest.raises(shim.UsageError, match=f"bad.jsonl: {cause}"):
        shim.read(bad)
    write_lines(tmp_path / "good.jsonl", [record("a", counts(5))])
    (tmp_path / "gone.jsonl").symlink_to(tmp_path / "nowhere")
    meter = shim.read(tmp_path)
    assert (meter.usage.input_tokens, "input_tokens" in meter.usage.partial, len(meter.problems)) == (5, True, 2)
    assert cause in meter.problems[0]


def test_other_files_in_a_folder_are_passed_over(tmp_path):
    write_lines(tmp_path / "history.jsonl", [{"display": "hi", "sessionId": "s"}])
    write_lines(tmp_path / "s/tool-results/reply.json", [{"type": "message", "usage": counts(999)}])
    write_lines(tmp_path / "s.jsonl", [record("a", counts(5))])
    for name, content in {
        "settings.json": b"{ // mine\n}",
        "list.json": b"[1]",
        "empty.jsonl": b"",
        "a.png": b"\x89",
    }.items():
        (tmp_path / name).write_bytes(content)
    meter = shim.read(tmp_path)
    assert (meter.usage, meter.problems) == (shim.Usage(5, 0, 0, 0), [])
