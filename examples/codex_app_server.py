"""Run one prompt through `codex app-server`, then print spend and context.

Needs Codex, logged in:

    python examples/codex_app_server.py "What does this project do?"
"""

import argparse
import json
import subprocess
import sys
from dataclasses import dataclass
from typing import IO, Any

import shim

Json = dict[str, Any]


@dataclass
class Connection:
    """JSON-RPC, one message a line. The meter sees every message that arrives."""

    to_codex: IO[str]
    from_codex: IO[str]
    meter: shim.Meter
    last_id: int = 0

    def send(self, message: Json) -> None:
        print(json.dumps(message), file=self.to_codex, flush=True)

    def receive(self) -> Json:
        line = self.from_codex.readline()
        if not line:
            sys.exit("codex ended before the turn did")
        message: Json = json.loads(line)
        self.meter.feed(message)
        if "method" in message and "id" in message:  # a request, such as for approval: Codex waits for an answer
            self.send({"id": message["id"], "error": {"code": -32601, "message": "not supported by this client"}})
        return message

    def call(self, method: str, params: Json) -> Any:
        self.last_id += 1
        self.send({"id": self.last_id, "method": method, "params": params})
        while True:
            message = self.receive()
            if "method" not in message and message.get("id") == self.last_id:
                if "error" in message:
                    sys.exit(f"{method} failed: {message['error']['message']}")
                return message["result"]


def run_turn(codex: Connection, prompt: str) -> None:
    codex.call("initialize", {"clientInfo": {"name": "usage-shim-example", "version": "1"}})
    codex.send({"method": "initialized"})
    thread = codex.call("thread/start", {})["thread"]["id"]
    codex.call("turn/start", {"threadId": thread, "input": [{"type": "text", "text": prompt}]})
    while True:
        match codex.receive():
            # Subagents share the connection, so check whose thread it is.
            case {"method": "item/completed", "params": {"threadId": sender, "item": item}} if sender == thread:
                if item["type"] == "agentMessage":
                    print(item["text"])
            case {"method": "turn/completed", "params": {"threadId": sender, "turn": turn}} if sender == thread:
                if turn.get("error"):
                    sys.exit(f"the turn failed: {turn['error']['message']}")
                return


def ask(prompt: str, cli: str, meter: shim.Meter) -> None:
    command = [cli, "app-server"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as codex:
        assert codex.stdin and codex.stdout
        run_turn(Connection(codex.stdin, codex.stdout, meter), prompt)  # the server exits when its input closes


def main() -> None:
    parser = argparse.ArgumentParser(description="Ask Codex, and print what it used.")
    parser.add_argument("prompt")
    parser.add_argument("--cli", metavar="PATH", default="codex", help="the codex program (default: codex)")
    arguments = parser.parse_args()

    meter = shim.Meter("codex", fresh=True)  # nothing is resumed, so the totals are all this run's
    try:
        ask(arguments.prompt, arguments.cli, meter)
    finally:  # a run that fails has still spent tokens
        print("spend:", meter.usage)
        print("context:", meter.context)
        for problem in meter.problems:
            print("problem:", problem)


if __name__ == "__main__":
    main()
