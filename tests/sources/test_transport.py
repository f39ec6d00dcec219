import asyncio
import json
import traceback

import httpx
import pytest
from pydantic import TypeAdapter

from tests.support.environment import local_settings
from tick.sources.errors import UpstreamError
from tick.sources.jsonrpc import JsonRpc, RpcError
from tick.sources.transport import MAX_REPLY_BYTES, Request, Transport, Upstream

pytestmark = pytest.mark.anyio

REQUEST = Request(Upstream("the service", "http://127.0.0.1/base/?api-key=SECRET"), "/info")
INTEGER = TypeAdapter(int)


def parse(reply):
    reply.raise_for_status()
    return reply.json()["value"]


def serving(*replies):
    seen = []

    def respond(request):
        seen.append(request)
        reply = replies[min(len(seen), len(replies)) - 1]
        if isinstance(reply, Exception):
            raise reply
        return (
            reply(request)
            if callable(reply)
            else httpx.Response(reply[0], content=reply[1], headers=dict(reply[2:]))
        )

    return Transport(httpx.MockTransport(respond)), seen


async def test_a_passing_failure_is_retried_and_fractions_stay_exact():
    transport, seen = serving((503, ""), (429, ""), (200, '{"value": 0.10000000000000000001}'))
    assert str(await transport.fetch(REQUEST, parse)) == "0.10000000000000000001"
    assert str(seen[-1].url) == "http://127.0.0.1/base/info?api-key=SECRET"


@pytest.mark.parametrize(
    ("reply", "cause", "attempts"),
    [
        ((401, "bad key SECRET"), "refused access", 1),
        ((429, "", ("retry-after", "60")), "limiting requests", 1),
        ((302, "", ("location", "http://127.0.0.1/elsewhere")), "refused the request", 1),
        ((200, "<html>SECRET"), "cannot read", 1),
        ((200, "[" + "{}," * 2**18), "cannot read", 1),
        ((200, "null"), "cannot read", 1),
        ((200, b" " * (MAX_REPLY_BYTES + 1)), "too large", 1),
        (httpx.ConnectError("no route to http://127.0.0.1/?api-key=SECRET"), "not be reached", 3),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_failure_names_its_cause_and_no_key(caplog, reply, cause, attempts):
    caplog.set_level("DEBUG")
    transport, seen = serving(reply)
    with pytest.raises(UpstreamError, match=cause) as failure:
        await transport.fetch(REQUEST, parse)
    assert len(seen) == attempts
    assert failure.value.__context__ is None
    assert "SECRET" not in "".join(traceback.format_exception(failure.value)) + caplog.text


async def test_results_are_cached_and_failures_are_not():
    transport, seen = serving((404, ""), (200, '{"value": 1}'))
    with pytest.raises(UpstreamError):
        await transport.fetch(REQUEST, parse, cache_seconds=60)
    many = [transport.fetch(REQUEST, parse, cache_seconds=60) for _ in range(20)]
    assert await asyncio.gather(*many) == [1] * 20
    assert len(seen) == 2


def node(transport, *urls):
    entry = {"chain_id": 7, "rpc_url": list(urls or ["http://127.0.0.1"])}
    return JsonRpc(local_settings({"chains": {"test": entry}}).chains["test"], transport)


def doubling(request):
    def answer(call):
        (number,) = call["params"]
        outcome = {"result": number * 2} if number else {"error": {"code": 3, "message": "no"}}
        return {"jsonrpc": "2.0", "id": call["id"], **outcome}

    body = json.loads(request.content)
    return httpx.Response(
        200, json=[*map(answer, body)][::-1] if isinstance(body, list) else answer(body)
    )


async def doubled(rpc, *numbers):
    calls = (rpc.call("double", [number], INTEGER) for number in numbers)
    return await asyncio.gather(*calls, return_exceptions=True)


async def test_calls_made_together_share_a_request_and_are_matched_by_id():
    transport, seen = serving(doubling)
    first, refused, last = await doubled(node(transport), 1, 0, 3)
    assert (first, type(refused), last, len(seen)) == (2, RpcError, 6, 1)


async def test_a_node_that_refuses_batches_is_asked_one_by_one():
    refusal = (
        '{"jsonrpc": "2.0", "id": null, "error": {"code": -32600, "message": "batch too large"}}'
    )
    transport, _ = serving((403, refusal), doubling)
    assert await doubled(node(transport), 1, 2) == [2, 4]


async def test_the_next_node_answers_when_one_fails():
    transport, seen = serving((403, "<html>"), doubling)
    assert await doubled(node(transport, "http://127.0.0.1:1", "http://127.0.0.1:2"), 4) == [8]
    assert [request.url.port for request in seen] == [1, 2]


async def test_closing_ends_the_requests_under_way_and_sends_no_more():
    arrived = asyncio.Event()

    async def never(_):
        arrived.set()
        await asyncio.Event().wait()

    transport = Transport(httpx.MockTransport(never))
    waiting = asyncio.create_task(transport.fetch(REQUEST, parse))
    await arrived.wait()
    await transport.aclose()
    assert waiting.cancelled()
    with pytest.raises(UpstreamError, match="not be reached"):
        await transport.fetch(REQUEST, parse)
