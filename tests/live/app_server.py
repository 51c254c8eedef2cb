"""A client for `codex app-server`."""

import itertools

from .process import Process, ScenarioError


class AppServer(Process):
    def __init__(self, cli, folder, api_url, *, compacts_remotely):
        settings = {
            "model": "gpt-5.5",
            "model_provider": "scripted",
            # Codex asks the API to compact only where the provider has this name.
            "model_providers.scripted.name": "OpenAI" if compacts_remotely else "Scripted",
            "model_providers.scripted.base_url": f"{api_url}/v1",
            "approval_policy": "never",
            # Its own sandbox may not start inside a user namespace, and the only command is `true`.
            "sandbox_mode": "danger-full-access",
            "analytics.enabled": "false",
            "features.plugins": "false",
            "features.shell_snapshot": "false",
        }
        options = [f"--config={key}={value}" for key, value in settings.items()]
        super().__init__(cli, folder, ["app-server", *options], {})
        self._request_ids = itertools.count()

    def open_thread(self, earlier_thread):
        self._request("initialize", clientInfo={"name": "usage-shim", "version": "1"})
        self.send({"method": "initialized"})
        if earlier_thread:
            return self._request("thread/resume", threadId=earlier_thread)["thread"]["id"]
        return self._request("thread/start")["thread"]["id"]

    def prompt(self, thread):
        self._request("turn/start", threadId=thread, input=[{"type": "text", "text": "Carry on."}])
        self._finish_turn(thread)

    def compact(self, thread):
        self._request("thread/compact/start", threadId=thread)
        self._finish_turn(thread)

    def finish_subagent(self, parent):
        def is_its_end(event):
            return _ended_thread(event) not in (None, parent)

        # It may have ended before its parent did.
        if not any(map(is_its_end, self.events)):
            self.wait_for("the end of the subagent's turn", is_its_end)

    def _finish_turn(self, thread):
        turn = self.wait_for("the end of a turn", lambda event: _ended_thread(event) == thread)["params"]["turn"]
        if turn["status"] != "completed":
            raise ScenarioError(f"the turn failed: {turn.get('error')}")

    def _request(self, method, **params):
        request_id = next(self._request_ids)
        self.send({"id": request_id, "method": method, "params": params})
        reply = self.wait_for(f"a reply to {method}", lambda event: "method" not in event and event["id"] == request_id)
        if "error" in reply:
            raise ScenarioError(f"{method} was refused: {reply['error']}")
        return reply["result"]


def _ended_thread(event):
    return event["params"]["threadId"] if event.get("method") == "turn/completed" else None
