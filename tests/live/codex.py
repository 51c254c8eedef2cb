"""Codex's scenarios, and what its app server and rollouts show of them."""

import shim

from .app_server import AppServer
from .openai_api import OpenAiApi
from .surfaces import saved, streamed

RUN_COMMAND = {"name": "exec_command", "arguments": {"cmd": "true", "login": False}}
DELEGATE = {"namespace": "multi_agent_v1", "name": "spawn_agent", "arguments": {"message": "Look around."}}
COMPACTION = (
    {"main": [RUN_COMMAND, None, RUN_COMMAND], "compaction": []},
    [[AppServer.prompt, AppServer.compact, AppServer.prompt]],
)

# The script, then the steps of each process. A later process resumes the thread of the one before.
SCENARIOS = {
    "tool loop": ({"main": [RUN_COMMAND] * 3}, [[AppServer.prompt]]),
    "subagent": ({"main": [DELEGATE], "subagent": [RUN_COMMAND] * 2}, [[AppServer.prompt, AppServer.finish_subagent]]),
    "resume": ({"main": [RUN_COMMAND, None, RUN_COMMAND]}, [[AppServer.prompt], [AppServer.prompt]]),
    "compaction": COMPACTION,
    "remote compaction": COMPACTION,
}


def surfaces(cli, scenario, folder):
    script, processes = SCENARIOS[scenario]
    is_remote = scenario == "remote compaction"
    thread, events = None, []
    with OpenAiApi(scenario, script, folder) as api:
        for steps in processes:
            earlier_events, earlier_calls = len(events), len(api.served)
            with AppServer(cli, folder, api.url, compacts_remotely=is_remote) as server:
                thread = server.open_thread(thread)
                for step in steps:
                    step(server, thread)
            events += server.events

    shows = {"unreported": ("cache_write_tokens",) if cli.is_before(0, 145) else ()}
    # A remote compaction is in no running total. Only the rollouts' records of single calls have it.
    hidden = ("compaction",) if is_remote else ()
    yield streamed("app-server", shim.Meter(cli.name, fresh=True), events, api.served, hidden_roles=hidden, **shows)
    if earlier_events:
        # To a new meter, the snapshot that the CLI replays is context but not spend.
        restored = api.served[earlier_calls - 1].input_tokens
        resumed = events[earlier_events:], api.served[earlier_calls:]
        yield streamed("app-server, resumed only", shim.Meter(cli.name), *resumed, restored_context=restored, **shows)
    hidden = hidden if cli.is_before(0, 153) else ()
    yield saved("rollouts", folder / "home/.codex/sessions", api.served, hidden_roles=hidden, **shows)
