"""The ways in which an upstream fails: a whole request, or one JSON-RPC call in it."""

import random
from collections.abc import Callable, Iterator
from typing import Any

import httpx

SLOW, LATE, DOWN = "hangs", "answers late", "is down"
LATE_SECONDS = 2.8
_PAGE = "<!doctype html><html><title>Just a moment...</title></html>"
_SPENT = {"jsonrpc": "2.0", "error": {"code": -32429, "message": "max usage reached"}}

REPLIES: dict[str, Callable[[httpx.Response, random.Random], httpx.Response]] = {
    "answers 503": lambda *_: httpx.Response(503, text=_PAGE),
    "answers 403": lambda *_: httpx.Response(403, text=_PAGE),
    "limits for a second": lambda *_: httpx.Response(429, headers={"retry-after": "1"}),
    "limits for ten seconds": lambda *_: httpx.Response(429, headers={"retry-after": "10"}),
    "limits, not saying how long": lambda *_: httpx.Response(429),
    "is out of credits (402)": lambda *_: httpx.Response(402, json={"error": "Out of credits"}),
    "is out of credits (429)": lambda *_: httpx.Response(429, json=_SPENT),
    "sends HTML": lambda *_: httpx.Response(200, text=_PAGE),
    "sends null": lambda *_: httpx.Response(200, text="null"),
    "sends cut-off JSON": lambda true, _: httpx.Response(200, text=true.text[:-1]),
    "sends another shape": lambda *_: httpx.Response(200, json={"data": [{"ok": True}]}),
    "sends a misshapen field": lambda true, dice: httpx.Response(
        true.status_code, json=misshapen(true.json(), dice)
    ),
}
OF_A_REQUEST = (SLOW, LATE, DOWN, *REPLIES)

# The part of the reply that stands for the result. None leaves the reply out.
OF_A_CALL: dict[str, dict[str, Any] | None] = {
    "fails a call": {"error": {"code": -32603, "message": "Internal error"}},
    "refuses a call": {"error": {"code": -32000, "message": "missing trie node"}},
    "limits a call": {"error": {"code": -32005, "message": "rate limit exceeded"}},
    "gives a call null": {"result": None},
    "gives a call another shape": {"result": {"ok": True}},
    "leaves a call out": None,
}


def misshapen(body: Any, dice: random.Random) -> Any:
    """With one part replaced by one of another type. A number or a text that is only wrong is
    beyond any reader, as is null where null has a meaning."""
    root = [body]
    holder, key = dice.choice(list(places_in(root)))
    holder[key] = "?" if isinstance(holder[key], list | dict) else [{"?": []}]
    return root[0]


def places_in(holder: Any) -> Iterator[tuple[Any, Any]]:
    for key, part in holder.items() if isinstance(holder, dict) else enumerate(holder):
        yield holder, key
        if isinstance(part, list | dict):
            yield from places_in(part)
