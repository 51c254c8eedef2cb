"""Claude Code's scenarios, and what its stream and transcripts show of them."""

import shim

from .anthropic_api import COMPACTION_PROMPT, MAIN_PROMPT, SUBAGENT_PROMPT, AnthropicApi
from .process import Process, ScenarioError
from .surfaces import saved, streamed

LIST_FILES = "Glob", {"pattern": "*.md"}
DELEGATE = (
    "Task",
    {"description": "Look", "prompt": SUBAGENT_PROMPT, "subagent_type": "general-purpose", "run_in_background": False},
)

# The script, then the prompts of each process. A later process resumes the session of the one before.
SCENARIOS = {
    "tool loop": ({"main": [LIST_FILES] * 3}, [[MAIN_PROMPT]]),
    "subagent": ({"main": [DELEGATE], "subagent": [LIST_FILES] * 2}, [[MAIN_PROMPT]]),
    "resume": ({"main": [LIST_FILES, None, LIST_FILES]}, [[MAIN_PROMPT], [MAIN_PROMPT]]),
    "compaction": (
        {"main": [LIST_FILES, None, LIST_FILES], "compaction": []},
        [[MAIN_PROMPT, f"/compact {COMPACTION_PROMPT}", MAIN_PROMPT]],
    ),
}
STREAMS = {"stream-json": [], "partial": ["--include-partial-messages"]}


def surfaces(cli, scenario, folder):
    script, processes = SCENARIOS[scenario]
    for stream, options in STREAMS.items():
        run_folder, events = folder / stream, []
        with AnthropicApi(scenario, script, run_folder) as api:
            for prompts in processes:
                earlier_events, earlier_calls = len(events), len(api.served)
                resume = ["--resume", events[-1]["session_id"]] if events else []
                events += _converse(cli, run_folder, api, [*options, *resume], prompts)

        shows = {"has_call_output": bool(options)}
        results = [event for event in events if event["type"] == "result"]
        # The releases that closed these gaps are not known, so older ones are judged by what they print.
        is_old = cli.is_before(2, 1, 358)
        hidden = ("compaction",) if is_old and not all(result["modelUsage"] for result in results) else ()
        yield streamed(stream, shim.Meter(cli.name, fresh=True), events, api.served, hidden_roles=hidden, **shows)
        if earlier_events:
            # A new meter must leave out the totals that the CLI restored.
            is_unclear = is_old and not cli.is_before(2, 1, 277) and "model_usage_since_last_result" not in results[-1]
            resumed = shim.Meter(cli.name), events[earlier_events:], api.served[earlier_calls:]
            yield streamed(f"{stream}, resumed only", *resumed, may_be_inherited=is_unclear, **shows)

    transcripts = run_folder / "home/.claude/projects"
    has_totals = any(b'"cost-state"' in path.read_bytes() for path in transcripts.rglob("*.jsonl"))
    yield saved(
        "transcripts", transcripts, api.served, hidden_roles=("compaction",) if is_old and not has_totals else ()
    )


def _converse(cli, folder, api, options, prompts):
    arguments = ["--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json", *options]
    arguments += ["--tools=Glob,Task", "--allowedTools=Glob,Task", "--permission-mode=dontAsk"]
    variables = {
        "ANTHROPIC_API_KEY": "not-a-key",
        "ANTHROPIC_BASE_URL": api.url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_TMPDIR": folder / "tmp",
    }
    with Process(cli, folder, arguments, variables) as process:
        for prompt in prompts:
            process.send({"type": "user", "message": {"role": "user", "content": prompt}})
            result = process.wait_for("a result", lambda event: event["type"] == "result")
            if result["is_error"]:
                raise ScenarioError(f"the turn failed: {result.get('result', result['subtype'])}")
    return process.events
