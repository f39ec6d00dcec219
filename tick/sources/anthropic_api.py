"""The client of an endpoint that speaks the Messages API. Its SDK is slow to import."""

import json
import logging
import os
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

import anthropic
import tenacity

from tick.config.settings import Environment
from tick.domain import display

_LENGTH = 400
_WORD = re.compile(r"\w+")
# A URL, or a run with a digit that is long enough to be an address or a key.
_URL_OR_TOKEN = r"\w+://\S+|(?=[\w-]*\d)[\w-]{32,}"
_URL_PART = re.compile(r"[^/?&=:@#]{6,}")
# The SDK's client logs each request's URL, and a gateway's key may sit in it.
logging.getLogger("httpx2").addFilter(lambda _: False)


def open_client(environment: Environment) -> anthropic.AsyncAnthropic:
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


# Some servers close a kept-alive connection just as the next request is put on it.
@tenacity.retry(
    retry=tenacity.retry_if_exception_type(anthropic.APIConnectionError),
    stop=tenacity.stop_after_attempt(2),
    reraise=True,
)
async def send(
    client: anthropic.AsyncAnthropic, request: dict[str, Any]
) -> anthropic.types.Message:
    async with client.messages.stream(**request) as stream:
        return await stream.get_final_message()


def describe_failure(error: Exception, messages: object, environment: Environment) -> str:
    """Say why a request failed, without its messages or any credential."""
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


def _up_to_quotation(said: str, messages: object) -> str:
    """Some servers quote the request. Cut at the first three words in a row that it holds."""
    sent = _WORD.findall(json.dumps(messages, ensure_ascii=False))
    phrases = set(zip(sent, sent[1:], sent[2:], strict=False))
    words = list(_WORD.finditer(said))
    for phrase in zip(words, words[1:], words[2:], strict=False):
        if tuple(word[0] for word in phrase) in phrases:
            return said[: phrase[0].start()] + "…"
    return said
