"""One request to a model that speaks the Messages API."""

import asyncio
import logging
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import anthropic
import tenacity
from anthropic.types import ToolParam
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import to_json
from pydantic_core.core_schema import NullableSchema

from tick.agent.model_reply import Reply, reply_from
from tick.agent.transcript import REJECTED, Form, Message, without_tool_blocks
from tick.config.settings import Settings
from tick.domain.answer import ModelRequest
from tick.domain.stamp import Stamp
from tick.store.budget import Budget
from tick.tools.declaration import Tool
from tick.tools.toolbox import tool_named, tool_names

_log = logging.getLogger(__name__)
# The SDK's client logs each request's URL, and a gateway's key may sit in it.
logging.getLogger("httpx2").addFilter(lambda _: False)

UNAVAILABLE = "unavailable"
_MOST_TOKENS = 4_096
_USUAL_TOKENS = 4_000
_STRINGS = {"type": "array", "items": {"type": "string"}}
_REPLY_SCHEMA = {
    "type": "object",
    "properties": {
        "say": {"type": "string"},
        "stamp": {"anyOf": [{"type": "string", "enum": list(Stamp)}, {"type": "null"}]},
        "facts": _STRINGS,
        "follow": _STRINGS,
    },
    "required": ["say", "stamp", "facts", "follow"],
    "additionalProperties": False,
}


class Model:
    def __init__(
        self, settings: Settings, api_key: str, budget: Budget | None, system_prompt: str | None
    ) -> None:
        self._budget = budget
        environment = settings.environment
        base_url = environment.anthropic_base_url
        self._seconds = settings.limits.model_seconds
        # No retries: the narrator answers sooner, and a turn's requests stay countable.
        self._client = anthropic.AsyncAnthropic(
            api_key=api_key,
            base_url=base_url.get_secret_value() if base_url else None,
            max_retries=0,
            http_client=anthropic.DefaultAioHttpClient(),
        )
        system = system_prompt or (files("tick.prompts") / "system.txt").read_text("utf-8")
        self._fixed = {form: _fixed_part(environment.tick_model, system, form) for form in Form}

    async def aclose(self) -> None:
        await self._client.close()

    async def ask(self, messages: Sequence[Message], form: Form, *, tools: bool) -> Reply:
        """An outage or a spent budget is a reply with that as its stop reason."""
        if not (budget := self._budget):
            return await self._try(messages, form, tools)
        # Without the store, each worker and each restart could spend the whole budget again.
        if budget.left <= 0 or not budget.is_in_sync:
            return Reply(ModelRequest(stop_reason="over_budget"), {})
        # Reserving first keeps concurrent turns from overrunning the limit together.
        budget.spend(_USUAL_TOKENS)
        reply = await self._try(messages, form, tools)
        used = reply.record.input_tokens + reply.record.output_tokens
        # An endpoint that reports no usage is charged the reservation.
        if used or reply.record.stop_reason in (UNAVAILABLE, REJECTED):
            budget.spend(used - _USUAL_TOKENS)
        return reply

    async def _try(self, messages: Sequence[Message], form: Form, tools: bool) -> Reply:
        try:
            async with asyncio.timeout(self._seconds):
                return await self._stream(messages, form, tools)
        # Whatever an endpoint sends, however misshapen, the narrator can still answer.
        except Exception as error:
            status = getattr(error, "status_code", "")
            _log.warning("The model did not answer: %s %s", type(error).__name__, status)
            reason = REJECTED if status in (400, 413, 422) else UNAVAILABLE
            return Reply(ModelRequest(stop_reason=reason), {})

    # Some servers close a kept-alive connection just as the next request is put on it.
    @tenacity.retry(
        retry=tenacity.retry_if_exception_type(anthropic.APIConnectionError),
        stop=tenacity.stop_after_attempt(2),
        reraise=True,
    )
    async def _stream(self, messages: Sequence[Message], form: Form, tools: bool) -> Reply:
        varying = {"tool_choice": {"type": "auto" if tools else "none"}, "messages": messages}
        if form is Form.BARE:
            varying = {"messages": without_tool_blocks(messages)}
        stream = await self._client.post(
            "/v1/messages",
            content=self._fixed[form] + to_json(varying).removeprefix(b"{"),
            cast_to=object,
            stream=True,
            stream_cls=anthropic.AsyncStream[object],
        )
        async with stream:
            return reply_from([event async for event in stream])


def _fixed_part(model: str, system: str, form: Form) -> bytes:
    """The start of every request's JSON, written once: it is most of the request."""
    fixed = {"model": model, "max_tokens": _MOST_TOKENS, "stream": True, "system": system}
    if form is not Form.BARE:
        strict = form is Form.FULL
        fixed["tools"] = [_declared(tool_named(name), strict=strict) for name in tool_names()]
    if form is Form.FULL:
        # The tools and this text never vary, so every turn shares their cache entry.
        fixed["system"] = [{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}]
        fixed["output_config"] = {"format": {"type": "json_schema", "schema": _REPLY_SCHEMA}}
    return to_json(fixed).removesuffix(b"}") + b","


class _OptionalWithoutNull(GenerateJsonSchema):
    """Strict tools may hold few unions between them, and leaving a field out says the same."""

    def nullable_schema(self, schema: NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def _declared(tool: Tool[Any], *, strict: bool) -> ToolParam:
    schema = tool.arguments.model_json_schema(schema_generator=_OptionalWithoutNull)
    for field in schema["properties"].values():
        if field.get("default", ...) is None:
            del field["default"]
    declared: ToolParam = {
        "name": tool.name,
        "description": tool.description,
        "input_schema": schema,
    }
    if not strict or any(field.get("type") == "object" for field in schema["properties"].values()):
        return declared
    return {**declared, "input_schema": anthropic.transform_schema(schema), "strict": True}
