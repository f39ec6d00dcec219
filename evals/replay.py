"""A JSON-RPC node whose chain stands still, so that each call is run once and then replayed."""

from collections.abc import Callable, Iterable
from typing import Any

from pydantic_core import from_json, to_json

Message = dict[str, Any]


def replaying(run: Callable[[list[Message]], Iterable[Message]]) -> Callable[[bytes], bytes]:
    """Return a function from a request's body to its reply's. `run` answers the calls not seen
    before."""
    known: dict[bytes, bytes] = {}

    def respond(body: bytes) -> bytes:
        sent = from_json(body)
        calls = sent if isinstance(sent, list) else [sent]
        keys = {call["id"]: to_json([call["method"], call.get("params")]) for call in calls}
        if new := [call for call in calls if keys[call["id"]] not in known]:
            for reply in run(new):
                key = keys[reply.pop("id")]
                known[key] = to_json(reply).removeprefix(b"{")
        replies = b",".join(b'{"id":%b,%b' % (to_json(n), known[key]) for n, key in keys.items())
        return b"[%b]" % replies if calls is sent else replies

    return respond
