"""Whole responses in each vendor's shape, made from known counts."""

CLAUDE = "claude-sonnet-4-5-20250929"
GPT = "gpt-5.5"


def anthropic_usage(counts):
    return {
        "input_tokens": counts.uncached,
        "cache_creation_input_tokens": counts.write,
        "cache_read_input_tokens": counts.read,
        "output_tokens": counts.output,
        "output_tokens_details": {"thinking_tokens": counts.reasoning},
        "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
        "service_tier": "standard",
        "cache_creation": {"ephemeral_1h_input_tokens": 0, "ephemeral_5m_input_tokens": counts.write},
    }


def claude_code_model_usage(counts):
    return {
        "inputTokens": counts.uncached,
        "outputTokens": counts.output,
        "thinkingTokens": counts.reasoning,
        "cacheReadInputTokens": counts.read,
        "cacheCreationInputTokens": counts.write,
        "cacheCreationEphemeral5mInputTokens": counts.write,
        "cacheCreationEphemeral1hInputTokens": 0,
        "webSearchRequests": 0,
        "costUSD": claude_dollars(counts),
    }


def claude_dollars(counts):
    """At the list price of `CLAUDE`."""
    return (3 * counts.uncached + 0.3 * counts.read + 3.75 * counts.write + 15 * counts.output) / 1e6


def anthropic(dice, counts):
    return {
        "id": f"msg_{dice.hex(24)}",
        "type": "message",
        "role": "assistant",
        "model": CLAUDE,
        "content": [{"type": "text", "text": dice.text(300)}],
        "stop_reason": "end_turn",
        "stop_sequence": None,
        "usage": anthropic_usage(counts),
    }


def openai_chat(dice, counts):
    return {
        "id": f"chatcmpl-{dice.hex(28)}",
        "object": "chat.completion",
        "created": int(dice.tick().timestamp()),
        "model": GPT,
        "choices": [{"index": 0, "message": {"role": "assistant", "content": dice.text(300)}, "finish_reason": "stop"}],
        "usage": {
            "prompt_tokens": counts.prompt,
            "completion_tokens": counts.output,
            "total_tokens": counts.prompt + counts.output,
            "prompt_tokens_details": {"cached_tokens": counts.read, "cache_write_tokens": counts.write},
            "completion_tokens_details": {"reasoning_tokens": counts.reasoning, "audio_tokens": 0},
        },
        "service_tier": "default",
    }


def openai_responses(dice, counts):
    content = [{"type": "output_text", "text": dice.text(300), "annotations": []}]
    return {
        "id": f"resp_{dice.hex(48)}",
        "object": "response",
        "created_at": int(dice.tick().timestamp()),
        "status": "completed",
        "model": GPT,
        "output": [{"id": f"msg_{dice.hex(48)}", "type": "message", "role": "assistant", "content": content}],
        "service_tier": "default",
        "usage": {
            "input_tokens": counts.prompt,
            "input_tokens_details": {"cached_tokens": counts.read, "cache_write_tokens": counts.write},
            "output_tokens": counts.output,
            "output_tokens_details": {"reasoning_tokens": counts.reasoning},
            "total_tokens": counts.prompt + counts.output,
        },
    }


def gemini(dice, counts):
    return {
        "candidates": [{"content": {"parts": [{"text": dice.text(300)}], "role": "model"}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": counts.prompt,
            "candidatesTokenCount": counts.output - counts.reasoning,
            "totalTokenCount": counts.prompt + counts.output,
            "cachedContentTokenCount": counts.read,
            "promptTokensDetails": [{"modality": "TEXT", "tokenCount": counts.prompt}],
            "thoughtsTokenCount": counts.reasoning,
        },
        "modelVersion": "gemini-2.5-flash",
        "responseId": dice.hex(22),
    }


def bedrock(dice, counts):
    return {
        "output": {"message": {"role": "assistant", "content": [{"text": dice.text(300)}]}},
        "stopReason": "end_turn",
        "usage": {
            "inputTokens": counts.uncached,
            "outputTokens": counts.output,
            "totalTokens": counts.prompt + counts.output,
            "cacheReadInputTokens": counts.read,
            "cacheWriteInputTokens": counts.write,
        },
        "metrics": {"latencyMs": 900},
    }


def claude_code(dice, counts):
    return {"type": "assistant", "message": anthropic(dice, counts), "parent_tool_use_id": None, "session_id": "s"}


def codex(dice, counts, total=None, turn="turn"):
    def breakdown(counts):
        return {
            "totalTokens": counts.prompt + counts.output,
            "inputTokens": counts.prompt,
            "cachedInputTokens": counts.read,
            "cacheWriteInputTokens": counts.write,
            "outputTokens": counts.output,
            "reasoningOutputTokens": counts.reasoning,
        }

    usage = {"total": breakdown(total or counts), "last": breakdown(counts), "modelContextWindow": 258_400}
    return {"method": "thread/tokenUsage/updated", "params": {"threadId": "s", "turnId": turn, "tokenUsage": usage}}


def acp(dice, counts):
    usage = {
        "totalTokens": counts.prompt + counts.output,
        "inputTokens": counts.uncached,
        "outputTokens": counts.output,
        "cachedReadTokens": counts.read,
        "cachedWriteTokens": counts.write,
    }
    return {"jsonrpc": "2.0", "id": dice.hex(16), "result": {"stopReason": "end_turn", "usage": usage}}


RESPONSES = {
    "anthropic": anthropic,
    "openai-chat": openai_chat,
    "openai-responses": openai_responses,
    "gemini": gemini,
    "bedrock": bedrock,
    "claude-code": claude_code,
    "codex": codex,
    "acp": acp,
}


def draw_counts(dice, source):
    """Counts that the source can express: Gemini reports no cache writes."""
    return dice.counts()._replace(write=0) if source == "gemini" else dice.counts()
