"""A model API on loopback that follows a script and remembers what it served."""

import json
import random
import threading
from dataclasses import asdict, dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .process import ScenarioError


@dataclass(frozen=True)
class Served:
    """One call. The counts are inclusive, and named as in `shim.Usage`."""

    role: str
    input_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int


class ScriptedApi(ThreadingHTTPServer):
    """`script` lists, by role, the tool that each reply calls. None, or the end of the list, is a reply in text.

    A subclass gives the wire format: `endpoint`, `role_of` and `events`.
    """

    def __init__(self, seed, script, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.served = []
        self._seed, self._script, self._lock = seed, script, threading.Lock()
        self._record = folder / "served.json"
        folder.mkdir(parents=True)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, error_type, *_):
        self.shutdown()
        self.server_close()
        self._record.write_text(json.dumps([asdict(call) for call in self.served], indent=2), encoding="utf-8")
        # Figures that agree prove nothing if the subagent or the compaction never ran.
        unfinished = [role for role, tools in self._script.items() if self._count(role) <= len(tools)]
        if unfinished and error_type is None:
            raise ScenarioError(f"the CLI made too few calls as: {', '.join(unfinished)}")

    def answer(self, headers, request):
        role = self.role_of(headers, request)
        with self._lock:
            position = self._count(role)
            self.served.append(call := _draw(role, random.Random(f"{self._seed} {role} {position}")))
        tools = self._script.get(role, [])
        tool = tools[position] if position < len(tools) else None
        return self.events(request, f"{role}{position}", call, tool)

    def _count(self, role):
        return sum(call.role == role for call in self.served)


def _draw(role, rng):
    # The ranges do not overlap, so swapped fields cannot match.
    uncached, output = rng.randrange(20, 100), rng.randrange(200, 1000)
    written, read = rng.randrange(2000, 6000), rng.randrange(10_000, 30_000)
    return Served(role, uncached + read + written, read, written, output)


class _Handler(BaseHTTPRequestHandler):
    timeout = 30

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path.partition("?")[0] != self.server.endpoint:
            self.send_error(404)
            return
        events = self.server.answer(self.headers, json.loads(body))
        stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(stream)))
        self.end_headers()
        self.wfile.write(stream)

    def log_message(self, *_):
        """Keep requests out of the report."""
