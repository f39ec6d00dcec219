"""One request to a model, in a given form and within the day's budget."""

import asyncio
import logging
from collections.abc import Collection, Sequence
from importlib.resources import files
from typing import Any

import anthropic

from tick.agent.calls import ToolRequest
from tick.agent.request_forms import Form, FormHistory
from tick.agent.transcript import OVER_BUDGET, REJECTED, UNAVAILABLE, Message, ModelReply
from tick.config.settings import Settings
from tick.domain import display
from tick.domain.answer import ModelRequest
from tick.domain.stamp import Stamp
from tick.sources.anthropic_api import describe_failure, open_client, send
from tick.store.budget import Budget
from tick.tools.for_models import input_schema
from tick.tools.toolbox import tool_named, tool_names

_log = logging.getLogger(__name__)
# Thinking counts towards these. Plainer endpoints refuse a figure above their model's own limit.
_MAX_TOKENS = {Form.FULL: 16_384, Form.PLAIN: 8_192, Form.BARE: 4_096}
_USUAL_TOKENS = 4_000
_STRINGS = {"type": "array", "items": {"type": "string"}}
_STAMP = {"anyOf": [{"type": "string", "enum": list(Stamp)}, {"type": "null"}]}
_FIELDS = {"say": {"type": "string"}, "stamp": _STAMP, "facts": _STRINGS, "follow": _STRINGS}
_REPLY = {
    "type": "object",
    "properties": _FIELDS,
    "required": [*_FIELDS],
    "additionalProperties": False,
}


class Model:
    def __init__(self, settings: Settings, budget: Budget | None, prompt: str | None) -> None:
        self.forms, self.client = FormHistory(), open_client(settings.environment)
        self._settings, self._budget = settings, budget
        self._system = prompt or (files("tick.prompts") / "system.txt").read_text("utf-8")
        # No tool is strict: the API's limits on those are low, and code validates every call.
        self._tools = [
            {
                "name": t.name,
                "description": t.description,
                "input_schema": input_schema(t.arguments),
            }
            for t in map(tool_named, tool_names())
        ]

    async def ask(
        self, messages: Sequence[Message], form: Form, tools: Collection[str], *, may_call: bool
    ) -> ModelReply:
        """Send one request. An outage or a spent budget is a reply with that as its stop reason."""
        request = self._request(messages, form, tools, may_call)
        if not (budget := self._budget):
            return await self._try(request)
        # Without the store, each worker and each restart could spend the whole budget again.
        if budget.left <= 0 or not budget.is_in_sync:
            return ModelReply(ModelRequest(stop_reason=OVER_BUDGET))
        # Reserving first keeps concurrent turns from overrunning the limit together.
        budget.spend(_USUAL_TOKENS)
        reply = await self._try(request)
        used = reply.record.input_tokens + reply.record.output_tokens
        # An endpoint that reports no usage is charged the reservation.
        if used or not reply.accepted:
            budget.spend(used - _USUAL_TOKENS)
        return reply

    async def _try(self, request: dict[str, Any]) -> ModelReply:
        try:
            async with asyncio.timeout(self._settings.limits.model_seconds):
                reply = _reply(await send(self.client, request))
        # Whatever an endpoint sends, however misshapen, the narrator can still answer.
        except Exception as error:
            failure = describe_failure(error, request["messages"], self._settings.environment)
            _log.warning("The model did not answer: %s", failure)
            rejected = getattr(error, "status_code", None) in (400, 413, 422)
            reason = REJECTED if rejected else UNAVAILABLE
            return ModelReply(ModelRequest(stop_reason=reason, text=failure))
        if not reply.finished:
            _log.warning("The model's reply ended early: %s", reply.record.stop_reason)
        return reply

    def _request(
        self, messages: Sequence[Message], form: Form, tools: Collection[str], may_call: bool
    ) -> dict[str, Any]:
        model = self._settings.environment.tick_model
        request: dict[str, Any] = {"model": model, "system": self._system, "messages": messages}
        if tools and form is not Form.BARE:
            request["tools"] = [tool for tool in self._tools if tool["name"] in tools]
            request["tool_choice"] = {"type": "auto" if may_call else "none"}
        if form is Form.FULL:
            # Turns that are offered the same tools share a cache entry.
            cached = {"type": "text", "text": self._system, "cache_control": {"type": "ephemeral"}}
            output = {"format": {"type": "json_schema", "schema": _REPLY}}
            request |= {"system": [cached], "output_config": output}
        return request | {"max_tokens": _MAX_TOKENS[form]}


def _reply(message: anthropic.types.Message) -> ModelReply:
    text = "".join(block.text for block in message.content if block.type == "text")
    usage = message.usage
    record = ModelRequest(
        text=text.encode(errors="replace").decode(),
        stop_reason=display.printable(message.stop_reason or "cut_off", 40),
        input_tokens=(usage.input_tokens or 0) + (usage.cache_creation_input_tokens or 0),
        cached_tokens=usage.cache_read_input_tokens or 0,
        output_tokens=usage.output_tokens or 0,
    )
    # The API may send a blank text block, but refuses to be sent one.
    blocks = (block for block in message.content if block.type != "text" or block.text.strip())
    uses = (block for block in message.content if block.type == "tool_use")
    return ModelReply(
        record,
        [block.to_dict(warnings=False) for block in blocks],
        {use.id: ToolRequest(use.name, dict(use.input)) for use in uses},
    )
