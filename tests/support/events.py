"""Small events in the vendors' shapes."""

import json
from itertools import count

import shim

SONNET = "claude-sonnet-4-6"
_serial = count(1)


def counts(uncached=0, read=0, write=0, output=0, **more):
    cache = {"cache_read_input_tokens": read, "cache_creation_input_tokens": write}
    return {"input_tokens": uncached, **cache, "output_tokens": output, **more}


def model_usage(uncached=0, read=0, write=0, output=0, **more):
    cache = {"cacheReadInputTokens": read, "cacheCreationInputTokens": write}
    return {"inputTokens": uncached, **cache, "outputTokens": output, **more}


def message(id, usage, model=SONNET, stop=None):
    content = [{"type": "text", "text": "Done."}]
    return {"id": id, "type": "message", "model": model, "content": content, "stop_reason": stop, "usage": usage}


def _line(kind, session="s", **fields):
    return {"type": kind, "session_id": session, "uuid": f"u{next(_serial)}", **fields}


def init(version="2.1.358", model=SONNET, **more):
    return _line("system", subtype="init", model=model, claude_code_version=version, **more)


def frame(id, usage, model=SONNET, agent=None, **more):
    return _line("assistant", message=message(id, usage, model), parent_tool_use_id=agent, **more)


def started(id, usage):
    return _line("stream_event", event={"type": "message_start", "message": message(id, usage)})


def delta(usage, stop="end_turn"):
    return _line("stream_event", event={"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage})


def result(usage, models=None, **more):
    return _line("result", subtype="success", usage=usage, **({"modelUsage": models} if models else {}), **more)


def record(id, usage, time="2027-01-01T12:00:00Z", session="s", model=SONNET, stop="end_turn", **more):
    body = message(id, usage, model, stop)
    return {"isSidechain": False, "message": body, "type": "assistant", "timestamp": time, "sessionId": session, **more}


def prompt(uuid, time="2027-01-01T11:00:00Z", session="s"):
    body = {"role": "user", "content": "Go on."}
    return {"type": "user", "message": body, "uuid": uuid, "timestamp": time, "sessionId": session}


def tool_result(text="ok", session="s"):
    body = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": text}]}
    return {
        "isSidechain": False,
        "type": "user",
        "message": body,
        "toolUseResult": {"stdout": text},
        "sessionId": session,
    }


def breakdown(prompt, read=0, output=0, write=None):
    cache = {"cachedInputTokens": read, **({} if write is None else {"cacheWriteInputTokens": write})}
    return {
        "totalTokens": prompt + output,
        "inputTokens": prompt,
        **cache,
        "outputTokens": output,
        "reasoningOutputTokens": 0,
    }


def snapshot(last, total, thread="t", turn="1"):
    usage = {"last": last, "total": total, "modelContextWindow": 258_400}
    return {"method": "thread/tokenUsage/updated", "params": {"threadId": thread, "turnId": turn, "tokenUsage": usage}}


def turn_event(stage, turn="1", thread="t", status="completed"):
    return {"method": f"turn/{stage}", "params": {"threadId": thread, "turn": {"id": turn, "status": status}}}


def fed(source, events, **options):
    meter = shim.Meter(source, **options)
    for event in events:
        meter.feed(event)
    return meter


def through_json(value):
    return type(value).from_dict(json.loads(json.dumps(value.to_dict(), allow_nan=False)))


def figures(meter):
    """All that a meter shows."""
    lists = list(meter.calls), list(meter.turns), dict(meter.threads)
    return meter.usage, meter.by_model, meter.context, meter.reported_total, meter.problems, *lists


def write_lines(path, events):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(event) + "\n" for event in events), encoding="utf-8")
    return path
