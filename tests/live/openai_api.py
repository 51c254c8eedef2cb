"""The Responses API, as far as Codex needs it."""

import json

from .api import ScriptedApi


class OpenAiApi(ScriptedApi):
    endpoint = "/v1/responses"

    def role_of(self, headers, request):
        if json.loads(headers.get("X-Codex-Turn-Metadata", "{}")).get("request_kind") == "compaction":
            return "compaction"
        return "subagent" if "X-OpenAI-Subagent" in headers else "main"

    def events(self, request, call_id, call, tool):
        if tool:
            item = {"type": "function_call", "call_id": f"call_{call_id}", **tool}
            item["arguments"] = json.dumps(tool["arguments"])
        elif "compaction_trigger" in (entry.get("type") for entry in request["input"]):
            item = {"type": "compaction", "encrypted_content": "opaque"}
        else:
            text = {"type": "output_text", "text": "Noted."}
            item = {"type": "message", "id": f"msg_{call_id}", "role": "assistant", "content": [text]}
        cached = {"cached_tokens": call.cache_read_tokens, "cache_write_tokens": call.cache_write_tokens}
        usage = {
            "input_tokens": call.input_tokens,
            "input_tokens_details": cached,
            "output_tokens": call.output_tokens,
            "output_tokens_details": {"reasoning_tokens": call.output_tokens // 3},
            "total_tokens": call.input_tokens + call.output_tokens,
        }
        response = {"id": f"resp_{call_id}", "model": request["model"]}
        yield {"type": "response.created", "response": response}
        yield {"type": "response.output_item.done", "item": item}
        yield {"type": "response.completed", "response": response | {"usage": usage}}
