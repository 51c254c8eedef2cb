"""Each source's live events, made from known counts."""

import payloads
from inputs import Counts

CALLS_PER_TURN = 10


def text_delta(dice, source):
    """The commonest event that holds no usage."""
    text = dice.text(12)
    block = {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}}
    match source:
        case "anthropic":
            return block
        case "openai-chat":
            choices = [{"index": 0, "delta": {"content": text}, "finish_reason": None}]
            head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": payloads.GPT}
            return head | {"choices": choices, "usage": None}
        case "openai-responses":
            place = {"sequence_number": 4, "item_id": f"msg_{dice.hex(48)}", "output_index": 0, "content_index": 0}
            return {"type": "response.output_text.delta", **place, "delta": text, "logprobs": []}
        case "gemini":
            candidates = [{"content": {"parts": [{"text": text}], "role": "model"}}]
            return {"candidates": candidates, "modelVersion": "gemini-2.5-flash", "responseId": "r"}
        case "bedrock":
            return {"contentBlockDelta": {"delta": {"text": text}, "contentBlockIndex": 0}}
        case "claude-code":
            return _stream_event(dice, block)
        case "codex":
            params = {"threadId": dice.uuid(), "turnId": dice.uuid(), "itemId": f"msg_{dice.hex(12)}", "delta": text}
            return {"method": "item/agentMessage/delta", "params": params}
        case "acp":
            update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}
            return _session_update(update)


def _stream_event(dice, event):
    return {"type": "stream_event", "event": event, "session_id": "s", "parent_tool_use_id": None, "uuid": dice.uuid()}


def _session_update(update):
    return {"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": "s", "update": update}}


def _anthropic_events(message):
    start = message | {"content": [], "stop_reason": None, "usage": message["usage"] | {"output_tokens": 1}}
    del start["usage"]["output_tokens_details"]
    final = {name: count for name, count in message["usage"].items() if "tokens" in name}
    return [
        {"type": "message_start", "message": start},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn", "stop_sequence": None}, "usage": final},
    ]


class Stream:
    """One endless session. `total` is what it has really spent so far, and `last` is its last call."""

    def __init__(self, dice, source):
        self.dice, self.source = dice, source
        self.calls, self.turn_id = 0, None
        self.total = self.turn = self.last = Counts()

    def take(self, calls):
        """The next calls' events, without the text deltas."""
        return [event for _ in range(calls) for event in self._call()]

    def _call(self):
        if self.calls % CALLS_PER_TURN == 0:
            self.turn, self.turn_id = Counts(), self.dice.uuid()
        self.last = payloads.draw_counts(self.dice, self.source)
        self.calls, self.total, self.turn = self.calls + 1, self.total + self.last, self.turn + self.last
        if self.source == "codex":
            return self._codex()
        body = payloads.RESPONSES[self.source](self.dice, self.last)
        match self.source:
            case "anthropic":
                return _anthropic_events(body)
            case "openai-chat":
                return [body | {"object": "chat.completion.chunk", "choices": []}]
            case "openai-responses":
                created = body | {"status": "in_progress", "output": [], "usage": None}
                return [
                    {"type": "response.created", "response": created},
                    {"type": "response.completed", "response": body},
                ]
            case "gemini":
                return [body]
            case "bedrock":
                metadata = {"usage": body["usage"], "metrics": body["metrics"]}
                return [{"messageStart": {"role": "assistant"}}, {"metadata": metadata}]
            case "claude-code":
                return self._claude_code(body)
            case "acp":
                prompt = {"jsonrpc": "2.0", "id": body["id"], "method": "session/prompt", "params": {"sessionId": "s"}}
                gauge = {"sessionUpdate": "usage_update", "used": self.last.prompt, "size": 200_000}
                return [prompt, _session_update(gauge), body]

    def _claude_code(self, frame):
        start, delta = _anthropic_events(frame["message"])
        frame["message"] = start["message"] | {"content": frame["message"]["content"]}
        if self.calls % CALLS_PER_TURN == 1:
            yield {"type": "system", "subtype": "init", "session_id": "s", "model": payloads.CLAUDE}
        yield from (_stream_event(self.dice, start), frame, _stream_event(self.dice, delta))
        if self.calls % CALLS_PER_TURN == 0:
            window = {"contextWindow": 200_000}
            yield {
                "type": "result",
                "subtype": "success",
                "session_id": "s",
                "uuid": self.turn_id,
                "total_cost_usd": payloads.claude_dollars(self.total),
                "usage": payloads.anthropic_usage(self.turn),
                "modelUsage": {payloads.CLAUDE: payloads.claude_code_model_usage(self.total) | window},
                "model_usage_since_last_result": {
                    payloads.CLAUDE: payloads.claude_code_model_usage(self.turn) | window
                },
            }

    def _codex(self):
        def turn_event(method, status):
            return {"method": method, "params": {"threadId": "s", "turn": {"id": self.turn_id, "status": status}}}

        if self.calls % CALLS_PER_TURN == 1:
            yield turn_event("turn/started", "inProgress")
        yield payloads.codex(self.dice, self.last, self.total, self.turn_id)
        if self.calls % CALLS_PER_TURN == 0:
            yield turn_event("turn/completed", "completed")
