"""Describes a failed model request in words that are safe to log and print."""

import json
import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

import anthropic

from tick.agent.transcript import Message
from tick.config.settings import Environment
from tick.domain import display

_LENGTH = 400
_WORD = re.compile(r"\w+")
# A URL, or a run with a digit that is long enough to be an address or a key.
_URL_OR_TOKEN = r"\w+://\S+|(?=[\w-]*\d)[\w-]{32,}"
_URL_PART = re.compile(r"[^/?&=:@#]{6,}")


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
