"""A Codex thread as its rollout holds it."""

from inputs import Counts, compact
from payloads import GPT

WINDOW = 258_400
RATE_LIMITS = {"limit_id": "codex", "primary": {"used_percent": 12.0, "window_minutes": 300}, "plan_type": None}


class Rollout:
    """Recent releases write a `token_usage_record` for each call. Older ones write only snapshots."""

    def __init__(self, dice, is_recent):
        self.dice, self.is_recent, self.thread = dice, is_recent, dice.uuid()
        self.records, self.calls = [], []
        self.total = self.turn_total = Counts()
        self.turn = None
        meta = {"session_id": self.thread, "id": self.thread, "timestamp": dice.timestamp(), "cwd": "/home/user/demo"}
        origin = {"cli_version": "0.177.4" if is_recent else "0.142.5", "source": "cli", "model_provider": "openai"}
        self._write("session_meta", **meta, **origin, base_instructions={"text": dice.text(12_000, 0.1)})

    def _write(self, kind, **payload):
        ordinal = {"ordinal": len(self.records)} if self.is_recent else {}
        self.records.append({"timestamp": self.dice.timestamp(), **ordinal, "type": kind, "payload": payload})

    def _item(self, **payload):
        self._write("response_item", **payload, internal_chat_message_metadata_passthrough={"turn_id": self.turn})

    def _usage(self, counts):
        return {
            "input_tokens": counts.prompt,
            "cached_input_tokens": counts.read,
            **({"cache_write_input_tokens": counts.write} if self.is_recent else {}),
            "output_tokens": counts.output,
            "reasoning_output_tokens": counts.reasoning,
            "total_tokens": counts.prompt + counts.output,
        }

    def _spend(self):
        counts = self.dice.counts() if self.is_recent else self.dice.counts()._replace(write=0)
        self.calls.append(counts)
        self.total, self.turn_total = self.total + counts, self.turn_total + counts
        if self.is_recent:
            self._write(
                "token_usage_record",
                thread_id=self.thread,
                turn_id=self.turn,
                session_id=self.thread,
                root_turn_id=self.turn,
                response_id=f"resp_{self.dice.hex(48)}",
                model=GPT,
                usage=self._usage(counts),
                turn_token_usage=self._usage(self.turn_total),
                thread_token_usage=self._usage(self.total),
            )

    def _snapshot(self):
        info = {"total_token_usage": self._usage(self.total), "last_token_usage": self._usage(self.calls[-1])}
        for _ in range(2 if self.dice.random() < 0.05 else 1):  # a retry sends it again
            self._write(
                "event_msg", type="token_count", info=info | {"model_context_window": WINDOW}, rate_limits=RATE_LIMITS
            )

    def _use_tool(self, output):
        dice, call_id = self.dice, f"call_{self.dice.hex(24)}"
        if dice.random() < 0.5:
            self._item(type="reasoning", summary=[], encrypted_content=dice.hex(1000))
        arguments = compact({"cmd": dice.text(120, 1.2)})
        self._item(type="function_call", name="exec_command", arguments=arguments, call_id=call_id)
        self._spend()
        if self.is_recent:
            item = {"type": "CommandExecution", "id": call_id, "status": "completed", "aggregated_output": output}
            self._write("event_msg", type="item_completed", thread_id=self.thread, turn_id=self.turn, item=item)
        self._item(type="function_call_output", call_id=call_id, output=output)
        self._snapshot()

    def take_turn(self, tool_output):
        dice, reply = self.dice, self.dice.text(400)
        self.turn, self.turn_total = dice.uuid(), Counts()
        self._write("event_msg", type="task_started", turn_id=self.turn, model_context_window=WINDOW)
        self._write("turn_context", turn_id=self.turn, cwd="/home/user/demo", approval_policy="never", model=GPT)
        self._item(type="message", role="user", content=[{"type": "input_text", "text": dice.text(200)}])
        for _ in range(dice.randint(1, 14)):
            self._use_tool(tool_output())
        self._item(type="message", role="assistant", content=[{"type": "output_text", "text": reply}])
        self._spend()
        self._snapshot()
        self._write("event_msg", type="task_complete", turn_id=self.turn, last_agent_message=reply)


def codex_session(dice, length, tool_output):
    """Returns the records of its one file, and every call's counts."""
    started, rollout = dice.now, Rollout(dice, is_recent=dice.random() < 0.5)
    while len(rollout.calls) < length:
        rollout.take_turn(tool_output)
    name = f"sessions/{started:%Y/%m/%d}/rollout-{started:%Y-%m-%dT%H-%M-%S}-{rollout.thread}.jsonl"
    return {name: rollout.records}, rollout.calls
