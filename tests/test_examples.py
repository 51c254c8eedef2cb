"""Runs each example as its user would, against a loopback API or a fake CLI that replays made-up events."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from loopback import Loopback

EXAMPLES = Path(__file__).parent.parent / "examples"
PROMPT = "Why is the sky blue?"
CLAUDE = "claude-sonnet-4-6"

# A fake CLI answers each line of input with the events listed under its `method` or `type`.
# An event's "$id" becomes the id of that line, and "exit" ends the program.
FAKE_CLI = """
import json, pathlib, sys

folder = pathlib.Path(sys.argv[0]).parent
script = json.loads((folder / "script.json").read_text())
with (folder / "received.jsonl").open("w") as received:
    print(json.dumps(sys.argv[1:]), file=received, flush=True)
    for line in sys.stdin:
        print(line, end="", file=received, flush=True)
        message = json.loads(line)
        request_id = json.dumps(message.get("id", message.get("request_id")))
        for event in script.get(message.get("method") or message.get("type"), []):
            if event == "exit":
                sys.exit(1)
            print(json.dumps(event).replace('"$id"', request_id), flush=True)
"""


@pytest.fixture
def run(tmp_path):
    def run_example(name, *options, **variables):
        # Next to nothing is inherited: no key, no proxy, and no PATH on which a real CLI could be found.
        inherited = {key: os.environ[key] for key in ("SYSTEMROOT", "LD_LIBRARY_PATH") if key in os.environ}
        environment = {**inherited, "HOME": str(tmp_path), "PATH": str(tmp_path), "NO_PROXY": "*", **variables}
        command = [sys.executable, EXAMPLES / name, PROMPT, *options]
        return subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=60)

    return run_example


@pytest.fixture
def fake_cli(tmp_path):
    if os.name == "nt":
        pytest.skip("the fake CLI is started through its #! line")

    def write(script):
        (tmp_path / "script.json").write_text(json.dumps(script))
        (tmp_path / "fake.py").write_text(FAKE_CLI)
        # Through a shell, since a #! line cannot hold a long path or one with spaces.
        program = tmp_path / "fake-cli"
        program.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, str(tmp_path / "fake.py")])} "$@"\n')
        program.chmod(0o755)
        return program

    return write


def received_by(program):
    """Its arguments, then each message."""
    return [json.loads(line) for line in program.with_name("received.jsonl").read_text().splitlines()]


def reply_events(id, prompt_counts, output):
    message = {"id": id, "type": "message", "role": "assistant", "model": CLAUDE, "content": [], "stop_reason": None}
    return [
        {"type": "message_start", "message": message | {"usage": prompt_counts | {"output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Scattering."}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": output}},
        {"type": "message_stop"},
    ]


def prompt_counts(uncached, read, write):
    return {"input_tokens": uncached, "cache_read_input_tokens": read, "cache_creation_input_tokens": write}


def test_api_client(run):
    with Loopback() as server:
        server.reply_sse(reply_events("msg_1", prompt_counts(12, 4000, 300), 90))
        done = run("api_client.py", ANTHROPIC_BASE_URL=server.url, ANTHROPIC_API_KEY="test")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == [
        "Scattering.",
        "spend: Usage(input_tokens=4312, cache_read_tokens=4000, cache_write_tokens=300, output_tokens=90)",
        "context: Context(input_tokens=4312, output_tokens=90, window=None, estimated=False)",
    ]
    assert [request["messages"] for request in server.requests] == [[{"role": "user", "content": PROMPT}]]


def claude_call(id, counts, output):
    """Claude Code sends a whole frame in the middle of the stream, with a placeholder for its output."""
    events = reply_events(id, counts, output)
    frame = events[0]["message"] | {"content": [{"type": "text", "text": "Scattering."}]}
    lines = [{"type": "stream_event", "event": event} for event in events]
    return [*lines[:3], {"type": "assistant", "message": frame}, *lines[3:]]


def test_claude_agent(run, fake_cli):
    totals = {"inputTokens": 30, "cacheReadInputTokens": 19_000, "cacheCreationInputTokens": 1400, "outputTokens": 250}
    turn = [
        {"type": "system", "subtype": "init", "model": CLAUDE, "claude_code_version": "2.1.358"},
        *claude_call("msg_1", prompt_counts(10, 9000, 1000), 200),
        *claude_call("msg_2", prompt_counts(20, 10_000, 400), 50),
        {
            "type": "result",
            "subtype": "success",
            "is_error": False,
            "duration_ms": 900,
            "duration_api_ms": 800,
            "num_turns": 2,
            "result": "Scattering.",
            "usage": prompt_counts(30, 19_000, 1400) | {"output_tokens": 250},
            "modelUsage": {CLAUDE: totals | {"contextWindow": 200_000}},
        },
    ]
    ready = {"type": "control_response", "response": {"subtype": "success", "request_id": "$id", "response": {}}}
    lines = [line | {"session_id": "session-1", "uuid": f"line-{number}"} for number, line in enumerate(turn)]
    claude = fake_cli({"control_request": [ready], "user": lines})

    done = run("claude_agent.py", "--cli", claude)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == [
        "Scattering.",
        "spend: Usage(input_tokens=20430, cache_read_tokens=19000, cache_write_tokens=1400, output_tokens=250)",
        "context: Context(input_tokens=10420, output_tokens=50, window=200000, estimated=False)",
    ]
    arguments, *_, request = received_by(claude)
    assert "--include-partial-messages" in arguments
    assert request["message"]["content"] == PROMPT


def notice(method, thread="main", **params):
    return {"method": method, "params": {"threadId": thread, **params}}


def token_usage(last, total, thread="main"):
    names = ("inputTokens", "cachedInputTokens", "cacheWriteInputTokens", "outputTokens", "reasoningOutputTokens")
    last, total = (dict(zip(names, n, strict=True), totalTokens=n[0] + n[3]) for n in (last, total))
    usage = {"last": last, "total": total, "modelContextWindow": 258_400}
    return notice("thread/tokenUsage/updated", thread, turnId=f"{thread}-turn", tokenUsage=usage)


def turn_notice(method, status, thread="main", error=None):
    return notice(method, thread, turn={"id": f"{thread}-turn", "status": status, "error": error})


def codex_script(*rest_of_turn):
    return {
        "initialize": [{"id": "$id", "result": {"userAgent": "fake"}}],
        "thread/start": [
            {"id": "$id", "result": {"thread": {"id": "main"}, "model": "gpt-5.5"}},
            {"method": "thread/started", "params": {"thread": {"id": "main"}}},
        ],
        "turn/start": [
            {"id": "$id", "result": {"turn": {"id": "main-turn", "status": "inProgress"}}},
            turn_notice("turn/started", "inProgress"),
            token_usage(last=(8000, 2000, 5000, 300, 100), total=(8000, 2000, 5000, 300, 100)),
            *rest_of_turn,
        ],
    }


def test_codex_app_server(run, fake_cli):
    second_call = token_usage(last=(9000, 7000, 1500, 60, 20), total=(17_000, 9000, 6500, 360, 120))
    codex = fake_cli(
        codex_script(
            notice("item/commandExecution/requestApproval") | {"id": "approval-1"},
            turn_notice("turn/started", "inProgress", "subagent"),
            token_usage(last=(500, 0, 0, 40, 0), total=(500, 0, 0, 40, 0), thread="subagent"),
            turn_notice("turn/completed", "completed", "subagent"),
            notice("item/completed", item={"type": "agentMessage", "id": "item-1", "text": "Scattering."}),
            second_call,
            second_call,  # Codex repeats a snapshot, as after a retry
            turn_notice("turn/completed", "completed"),
        )
    )
    done = run("codex_app_server.py", "--cli", codex)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == [
        "Scattering.",
        "spend: Usage(input_tokens=17500, cache_read_tokens=9000, cache_write_tokens=6500, output_tokens=400,"
        " reasoning_tokens=120)",
        "context: Context(input_tokens=9000, output_tokens=60, window=258400, estimated=False)",
    ]
    arguments, *requests, refusal = received_by(codex)
    assert arguments == ["app-server"]
    assert [request["method"] for request in requests] == ["initialize", "initialized", "thread/start", "turn/start"]
    assert requests[-1]["params"] == {"threadId": "main", "input": [{"type": "text", "text": PROMPT}]}
    assert (refusal["id"], refusal["error"]["code"]) == ("approval-1", -32601)


@pytest.mark.parametrize(
    ("ending", "complaint"),
    [
        ("exit", "codex ended before the turn did\n"),
        (turn_notice("turn/completed", "failed", error={"message": "Quota"}), "the turn failed: Quota\n"),
    ],
    ids=["crash", "failed turn"],
)
def test_codex_app_server_prints_what_a_failed_run_spent(run, fake_cli, ending, complaint):
    done = run("codex_app_server.py", "--cli", fake_cli(codex_script(ending)))
    assert (done.returncode, done.stderr) == (1, complaint)
    assert done.stdout.startswith("spend: Usage(input_tokens=8000, cache_read_tokens=2000, cache_write_tokens=5000,")
