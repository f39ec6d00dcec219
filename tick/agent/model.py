"""One request to a model that speaks the Messages API."""

import asyncio
import json
import logging
import os
import re
from collections.abc import Collection, Iterator, Sequence
from importlib.resources import files
from typing import Any
from urllib.parse import unquote

import anthropic
import tenacity
from anthropic.types import ToolParam

from tick.agent.calls import ToolRequest
from tick.agent.request_forms import Form, FormHistory
from tick.agent.transcript import OVER_BUDGET, REJECTED, UNAVAILABLE, Message, ModelReply
from tick.config.settings import Environment, Settings
from tick.domain import display
from tick.domain.answer import ModelRequest
from tick.domain.stamp import Stamp
from tick.store.budget import Budget
from tick.tools.declaration import Tool
from tick.tools.for_models import input_schema
from tick.tools.toolbox import tool_named, tool_names

_LENGTH = 400
_WORD = re.compile(r"\w+")
# A URL, or a run with a digit that is long enough to be an address or a key.
_URL_OR_TOKEN = r"\w+://\S+|(?=[\w-]*\d)[\w-]{32,}"
_URL_PART = re.compile(r"[^/?&=:@#]{6,}")
_log = logging.getLogger(__name__)
# The SDK's client logs each request's URL, and a gateway's key may sit in it.
logging.getLogger("httpx2").addFilter(lambda _: False)
# Thinking counts towards these. Plainer endpoints refuse a figure above their model's own limit.
_MAX_TOKENS = {Form.FULL: 16_384, Form.PLAIN: 8_192, Form.BARE: 4_096}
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
        self, settings: Settings, budget: Budget | None, system_prompt: str | None
    ) -> None:
        self.forms = FormHistory()
        self._budget = budget
        self._environment = settings.environment
        self._seconds = settings.limits.model_seconds
        self.client = _client(settings.environment)
        self._system = system_prompt or (files("tick.prompts") / "system.txt").read_text("utf-8")
        self._tools = {name: _declared(tool_named(name)) for name in tool_names()}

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
            async with asyncio.timeout(self._seconds):
                reply = _reply(await self._stream(request))
        # Whatever an endpoint sends, however misshapen, the narrator can still answer.
        except Exception as error:
            failure = describe_failure(error, request["messages"], self._environment)
            _log.warning("The model did not answer: %s", failure)
            rejected = getattr(error, "status_code", None) in (400, 413, 422)
            reason = REJECTED if rejected else UNAVAILABLE
            return ModelReply(ModelRequest(stop_reason=reason, text=failure))
        if not reply.finished:
            _log.warning("The model's reply ended early: %s", reply.record.stop_reason)
        return reply

    # Some servers close a kept-alive connection just as the next request is put on it.
    @tenacity.retry(
        retry=tenacity.retry_if_exception_type(anthropic.APIConnectionError),
        stop=tenacity.stop_after_attempt(2),
        reraise=True,
    )
    async def _stream(self, request: dict[str, Any]) -> anthropic.types.Message:
        async with self.client.messages.stream(**request) as stream:
            return await stream.get_final_message()

    def _request(
        self, messages: Sequence[Message], form: Form, tools: Collection[str], may_call: bool
    ) -> dict[str, Any]:
        request: dict[str, Any] = {"system": self._system, "messages": messages}
        if tools and form is not Form.BARE:
            request["tools"] = [tool for name, tool in self._tools.items() if name in tools]
            request["tool_choice"] = {"type": "auto" if may_call else "none"}
        if form is Form.FULL:
            # Turns that are offered the same tools share a cache entry.
            cached = {"type": "text", "text": self._system, "cache_control": {"type": "ephemeral"}}
            output = {"format": {"type": "json_schema", "schema": _REPLY_SCHEMA}}
            request |= {"system": [cached], "output_config": output}
        return request | {"model": self._environment.tick_model, "max_tokens": _MAX_TOKENS[form]}


def _client(environment: Environment) -> anthropic.AsyncAnthropic:
    """Make a client that sends Tick's key or none. By default the SDK would send the tokens,
    profiles and headers that other programs keep on this machine."""
    key, url = environment.anthropic_api_key, environment.anthropic_base_url
    others = os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines()
    headers: dict[str, Any] = {line.partition(":")[0].strip(): anthropic.omit for line in others}
    headers["Authorization"] = f"Bearer {key.get_secret_value()}" if key else anthropic.omit
    return anthropic.AsyncAnthropic(
        api_key=key.get_secret_value() if key else "unused",
        base_url=url.get_secret_value() if url else "https://api.anthropic.com",
        default_headers=headers,
        # The narrator answers sooner than a retry, and a turn's requests stay countable.
        max_retries=0,
    )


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


def _declared(tool: Tool[Any]) -> ToolParam:
    """No tool is strict: the API's limits on those are low and partly unpublished, and code
    validates every call's arguments anyway."""
    schema = input_schema(tool.arguments)
    return {"name": tool.name, "description": tool.description, "input_schema": schema}


def describe_failure(
    error: Exception, messages: Sequence[Message], environment: Environment
) -> str:
    if isinstance(error, TimeoutError):
        return "no whole reply within limits.model_seconds"
    if isinstance(error, anthropic.APIConnectionError):
        return "the endpoint could not be reached"
    if not isinstance(error, anthropic.APIStatusError):
        return f"the reply is no stream of the Messages API ({type(error).__name__})"
    said = display.printable(error.api_message or str(error.body or "no message"), 4 * _LENGTH)
    private = "|".join([_URL_OR_TOKEN, *map(re.escape, _credentials(environment))])
    said = re.sub(private, "[withheld]", _up_to_quotation(said, messages), flags=re.IGNORECASE)
    keyless = error.status_code in (401, 403) and not environment.anthropic_api_key
    note = " (ANTHROPIC_API_KEY is not set)" if keyless else ""
    return f"HTTP {error.status_code}{note}: {display.printable(said, _LENGTH)}"


def _credentials(environment: Environment) -> Iterator[str]:
    """The key, and each part of the endpoint's URL, since a gateway's key may sit in it."""
    if key := environment.anthropic_api_key:
        yield key.get_secret_value()
    if secret_url := environment.anthropic_base_url:
        url = secret_url.get_secret_value()
        yield from _URL_PART.findall(f"{url}/{unquote(url)}")


def _up_to_quotation(said: str, messages: Sequence[Message]) -> str:
    """Some servers quote the request. Cut at the first three words in a row that it holds."""
    sent = _WORD.findall(json.dumps(messages, ensure_ascii=False))
    phrases = set(zip(sent, sent[1:], sent[2:], strict=False))
    words = list(_WORD.finditer(said))
    for phrase in zip(words, words[1:], words[2:], strict=False):
        if tuple(word[0] for word in phrase) in phrases:
            return said[: phrase[0].start()] + "…"
    return said
