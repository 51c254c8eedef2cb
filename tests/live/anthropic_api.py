"""The Messages API, as far as Claude Code needs it."""

import json

from .api import ScriptedApi

MAIN_PROMPT, SUBAGENT_PROMPT, COMPACTION_PROMPT = "live-main-task", "live-delegated-task", "live-summary-task"


class AnthropicApi(ScriptedApi):
    endpoint = "/v1/messages"

    def role_of(self, headers, request):
        """No header names the caller, so it is told by the prompts that the scenarios plant."""
        prompts = [json.dumps(message) for message in request["messages"] if message["role"] == "user"]
        if COMPACTION_PROMPT in prompts[-1] and MAIN_PROMPT not in prompts[-1]:
            return "compaction"
        if request.get("tools") and SUBAGENT_PROMPT in prompts[0]:
            return "subagent"
        return "main" if request.get("tools") and MAIN_PROMPT in "".join(prompts) else "side"

    def events(self, request, call_id, call, tool):
        usage = {
            "input_tokens": call.input_tokens - call.cache_read_tokens - call.cache_write_tokens,
            "cache_read_input_tokens": call.cache_read_tokens,
            "cache_creation_input_tokens": call.cache_write_tokens,
        }
        message = {"type": "message", "id": f"msg_{call_id}", "role": "assistant", "model": request["model"]}
        # The output is a placeholder until the last delta, as in the real API.
        yield {"type": "message_start", "message": message | {"content": [], "usage": usage | {"output_tokens": 1}}}

        text = "<summary>Files were listed.</summary>" if call.role == "compaction" else "Noted."
        # Text comes before each tool: the CLI repeats a call's usage for every block.
        blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": text})]
        if tool:
            name, arguments = tool
            opening = {"type": "tool_use", "id": f"toolu_{call_id}", "name": name, "input": {}}
            blocks.append((opening, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}))
        for index, (opening, delta) in enumerate(blocks):
            yield {"type": "content_block_start", "index": index, "content_block": opening}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}

        ending = {"stop_reason": "tool_use" if tool else "end_turn", "stop_sequence": None}
        yield {"type": "message_delta", "delta": ending, "usage": usage | {"output_tokens": call.output_tokens}}
        yield {"type": "message_stop"}
