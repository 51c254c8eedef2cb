"""A scripted model API on 127.0.0.1, for the vendors' real clients to talk to."""

import json
import struct
import threading
import zlib
from collections import deque
from http.server import BaseHTTPRequestHandler, HTTPServer


class Loopback:
    """Answers each POST, whatever its path, with the next reply that was queued."""

    def __init__(self):
        self._server = HTTPServer(("127.0.0.1", 0), _Handler)
        self._server.replies = self._replies = deque()
        self._server.requests = self.requests = []  # the JSON bodies received
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        # Shutting down waits for the next poll, which by default is half a second away.
        threading.Thread(target=self._server.serve_forever, kwargs={"poll_interval": 0.005}, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def reply(self, body, headers=None):
        self._replies.append(({"Content-Type": "application/json", **(headers or {})}, json.dumps(body).encode()))

    def reply_sse(self, events):
        """An event with a `type` is sent under that name. A string, such as `[DONE]`, is sent as it is."""
        self._replies.append(({"Content-Type": "text/event-stream"}, "".join(map(_sse_frame, events)).encode()))

    def reply_aws_stream(self, events):
        """Each event is `{name: payload}`, as boto3 yields it."""
        frames = (_aws_frame(name, payload) for event in events for name, payload in event.items())
        self._replies.append(({"Content-Type": "application/vnd.amazon.eventstream"}, b"".join(frames)))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        if not self.server.replies:
            self.send_error(400, "No reply is queued")  # a status that no client retries
            return
        headers, body = self.server.replies.popleft()
        self.send_response(200)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def _sse_frame(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def _aws_frame(name, payload):
    """Two lengths and their checksum, the headers, the payload, and a checksum of it all."""
    kind = "exception" if name.endswith("Exception") else "event"
    fields = {":message-type": kind, f":{kind}-type": name, ":content-type": "application/json"}
    headers = b"".join(_aws_string_header(key.encode(), value.encode()) for key, value in fields.items())
    body = json.dumps(payload).encode()
    framing_bytes = 16
    prelude = _with_checksum(struct.pack(">II", framing_bytes + len(headers) + len(body), len(headers)))
    return _with_checksum(prelude + headers + body)


def _aws_string_header(key, value):
    string_type = 7
    return struct.pack(">B", len(key)) + key + struct.pack(">BH", string_type, len(value)) + value


def _with_checksum(data):
    return data + struct.pack(">I", zlib.crc32(data))
