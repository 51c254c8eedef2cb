"""A Claude Code session as its transcripts hold it."""

from inputs import Counts
from payloads import CLAUDE, anthropic_usage, claude_code_model_usage, claude_dollars

SUBAGENT_MODEL = "claude-haiku-4-5-20251001"
USAGE_TAIL = {"inference_geo": "", "iterations": [], "speed": "standard", "fallback_credit": None}


class Transcript:
    """One file: the main thread's, or a subagent's."""

    def __init__(self, dice, tool_output, session, logs_requests, agent=None):
        self.dice, self.tool_output, self.session, self.logs_requests = dice, tool_output, session, logs_requests
        self.agent, self.model = agent, SUBAGENT_MODEL if agent else CLAUDE
        self.records, self.calls = [], []
        self.parent = self.prompt_id = None

    def _chained(self, head, tail):
        link = {"parentUuid": self.parent, "isSidechain": bool(self.agent)}
        if self.agent:
            link["agentId"] = self.agent
        self.parent = self.dice.uuid()
        place = {"userType": "external", "entrypoint": "cli", "cwd": "/home/user/demo", "sessionId": self.session}
        stamp = {"uuid": self.parent, "timestamp": self.dice.timestamp()}
        self.records.append(link | head | stamp | tail | place | {"version": "2.1.358", "gitBranch": "main"})

    def _aside(self, kind, **fields):
        self.records.append({"type": kind, "sessionId": self.session, **fields})

    def _user(self, content, **tail):
        message = {"role": "user", "content": content}
        self._chained({"promptId": self.prompt_id, "type": "user", "message": message}, tail)
        if self.logs_requests:
            self._aside("api-request-blob", hash=self.dice.hex(64), message=message)

    def prompt(self):
        self.prompt_id, text = self.dice.uuid(), self.dice.text(200)
        self._user(text, permissionMode="default", turnPromptId=self.prompt_id)
        self._chained({"attachment": {"type": "date", "date": f"{self.dice.now:%F}"}, "type": "attachment"}, {})
        self._aside("last-prompt", lastPrompt=text, leafUuid=self.parent)

    def call(self, tool=None):
        """One record for each block of the reply, all with the same usage. Returns the id of the tool's use."""
        dice, reference, use_id = self.dice, self.dice.uuid(), f"toolu_{self.dice.hex(24)}"
        self.calls.append(dice.counts())
        if self.logs_requests:
            params = {"model": self.model, "max_tokens": 32000, "thinking": {"budget_tokens": 31999, "type": "enabled"}}
            self._aside("api-request", id=reference, timestamp=dice.timestamp(), params=params, tail=[dice.hex(64)])
        blocks = []
        if dice.random() < 0.4:
            blocks.append({"type": "thinking", "thinking": dice.text(400), "signature": dice.hex(400)})
        if not tool or dice.random() < 0.6:
            blocks.append({"type": "text", "text": dice.text(150)})
        if tool:
            blocks.append({"type": "tool_use", "id": use_id, "name": tool, "input": {"prompt": dice.text(120, 1.2)}})
        head = {"id": f"msg_{dice.hex(24)}", "type": "message", "role": "assistant", "model": self.model}
        tail = {"stop_reason": "tool_use" if tool else "end_turn", "stop_sequence": None, "usage": self._last_usage()}
        request = {"requestId": f"req_{dice.hex(24)}", "requestRef": reference, "requestedModel": self.model}
        for index, block in enumerate(blocks):
            message = head | {"content": [block]} | tail | {"stop_details": None}
            fields = {"message": message, "apiBlockIndex": index, **request, "promptCacheRequested": "5m"}
            self._chained(fields | {"type": "assistant"}, {"perTurnEffort": None, "madeBy": "model"})
        return use_id

    def _last_usage(self):
        return anthropic_usage(self.calls[-1]) | USAGE_TAIL

    def _result(self, use_id, text, details):
        content = [{"tool_use_id": use_id, "type": "tool_result", "content": text}]
        self._user(content, toolUseResult=details, sourceToolAssistantUUID=self.parent)

    def use_tool(self):
        text = self.tool_output()
        file = {"filePath": "/home/user/demo/main.py", "content": text, "numLines": text.count("\n"), "startLine": 1}
        self._result(self.call("Read"), text, {"type": "text", "file": file})

    def delegate(self):
        """The subagent's last call shows in its own file and again in the result here."""
        use_id = self.call("Agent")
        child = Transcript(self.dice, self.tool_output, self.session, self.logs_requests, self.dice.hex(17))
        child.prompt()
        for _ in range(self.dice.randint(2, 20)):
            child.use_tool()
        child.call()
        details = {"status": "completed", "agentId": child.agent, "resolvedModel": child.model}
        self._result(use_id, self.dice.text(1500), details | {"usage": child._last_usage()})
        return child


def claude_code_session(dice, length, tool_output):
    """Returns the records of each file, and every call's counts."""
    session, children = dice.uuid(), []
    # Only recent releases also log each request, and a user's folder holds both kinds.
    main = Transcript(dice, tool_output, session, logs_requests=dice.random() < 0.5)
    while len(main.calls) < length:
        main.prompt()
        for _ in range(dice.randint(1, 14)):
            main.use_tool()
        if dice.random() < 0.15:
            children.append(main.delegate())
        main.call()
    delegated = [counts for child in children for counts in child.calls]
    if dice.random() < 0.8:  # written on a clean exit only
        spent = {CLAUDE: main.calls, SUBAGENT_MODEL: delegated}
        models = {model: claude_code_model_usage(sum(calls, Counts())) for model, calls in spent.items() if calls}
        cost = claude_dollars(sum(main.calls + delegated, Counts()))
        main.records.append({"type": "cost-state", "sessionId": session, "totalCostUSD": cost, "modelUsage": models})
    stem = f"projects/-home-user-project{dice.randrange(12)}/{session}"
    files = {f"{stem}/subagents/agent-{child.agent}.jsonl": child.records for child in children}
    return {f"{stem}.jsonl": main.records, **files}, main.calls + delegated
