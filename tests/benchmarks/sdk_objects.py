"""Payloads as the vendors' SDKs hand them over. boto3 hands over dicts, so Bedrock has no entry."""

from anthropic import types as anthropic
from google.genai.types import GenerateContentResponse
from openai.types import chat, responses
from pydantic import ValidationError

_WHOLE = {"anthropic": anthropic.Message, "openai-chat": chat.ChatCompletion, "openai-responses": responses.Response}
_STREAMED = {
    "message_start": anthropic.RawMessageStartEvent,
    "message_delta": anthropic.RawMessageDeltaEvent,
    "content_block_delta": anthropic.RawContentBlockDeltaEvent,
    "chat.completion.chunk": chat.ChatCompletionChunk,
    "response.created": responses.ResponseCreatedEvent,
    "response.completed": responses.ResponseCompletedEvent,
    "response.output_text.delta": responses.ResponseTextDeltaEvent,
}


def sdk_object(source, payload):
    """None if the source has no SDK here, or its SDK refuses the payload."""
    if source in _WHOLE:
        return _STREAMED.get(payload.get("type") or payload.get("object"), _WHOLE[source]).construct(**payload)
    try:
        return GenerateContentResponse.model_validate(payload) if source == "gemini" else None
    except ValidationError:
        return None
