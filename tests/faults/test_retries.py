"""When a request is made again, and of which node. Time is simulated."""

import asyncio
import json

import httpx
import pytest

from tests.support.environment import local_settings
from tests.support.virtual import in_virtual_time
from tick.chains.evm.rpc.calls import Call
from tick.chains.evm.rpc.node import EvmNode
from tick.sources.deadline import now
from tick.sources.errors import UpstreamError
from tick.sources.transient_failures import tracking_failures
from tick.sources.transport import Request, Transport, Upstream

REQUEST = Request(Upstream("the service", "http://127.0.0.1"))
SENT = "Sat, 02 Jan 2027 09:00:00 GMT"
HANGS = None
ANSWERS = {"result": "0x01"}
REVERTS = {"error": {"code": 3, "message": "execution reverted: try again"}}
FAILS = {"error": {"code": -32603, "message": "Internal error"}}
REFUSES = {"error": {"code": -32601, "message": "method not found"}}


def asked_at(first, fetches=(0,)):
    """The times of the requests, when only the first reply is a failure."""
    times = []

    def respond(_):
        times.append(now())
        return first if len(times) == 1 else httpx.Response(200)

    async def fetch(transport, start):
        await asyncio.sleep(start)
        await transport.fetch(REQUEST, lambda reply: reply.raise_for_status())

    async def all_of_them():
        transport = Transport(httpx.MockTransport(respond))
        await asyncio.gather(*(fetch(transport, at) for at in fetches), return_exceptions=True)

    in_virtual_time(all_of_them())
    return [round(time) for time in times]


@pytest.mark.parametrize("status", [400, 401, 402, 403, 404, 422, 429, 500, 502, 503, 504])
def test_only_a_limit_or_a_servers_failure_is_retried(status):
    assert len(asked_at(httpx.Response(status))) == (2 if status == 429 or status >= 500 else 1)


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize(
    ("wait", "times"),
    [
        ("3", [0, 3]),
        ("Sat, 02 Jan 2027 09:00:03 GMT", [0, 3]),
        ("Saturday, 02-Jan-27 09:00:03 GMT", [0, 3]),
        ("Sat Jan  2 09:00:03 2027", [0, 3]),
        ("Sat, 02 Jan 2027 08:00:00 GMT", [0, 0]),
        ("Sat, 02 Jan 2027 10:00:00 GMT", [0]),
        ("Sat, 02 Jan 99999 10:00:00 GMT", [0, 0]),
        ("soon", [0, 0]),
        ("30", [0]),
    ],
)
def test_retry_after_is_honoured(status, wait, times):
    assert asked_at(httpx.Response(status, headers={"retry-after": wait, "date": SENT})) == times


@pytest.mark.parametrize(("wait", "times"), [("30", [0, 30, 70]), ("86400", [0, 70])])
def test_other_requests_wait_too_but_not_for_ever(wait, times):
    assert asked_at(httpx.Response(429, headers={"retry-after": wait}), (0, 5, 28, 70)) == times


def two_calls(*nodes):
    """Each outcome, the nodes asked in order, the seconds taken, and whether it was a setback."""
    asked = []

    async def respond(request):
        asked.append(number := request.url.port - 1)
        if nodes[number] is HANGS:
            await asyncio.sleep(3_600)
        call = json.loads(request.content)
        return httpx.Response(200, json={"jsonrpc": "2.0", "id": call["id"], **nodes[number]})

    async def call(chain, transport):
        try:
            return (await EvmNode(chain, transport).call(Call("0x00"), "latest")).succeeded
        except UpstreamError as error:
            return error.unread.cause

    async def both():
        urls = [f"http://127.0.0.1:{number + 1}" for number in range(len(nodes))]
        chain = local_settings({"chains": {"t": {"chain_id": 7, "rpc_url": urls}}}).chains["t"]
        transport = Transport(httpx.MockTransport(respond))
        first = await call(chain, transport)
        with tracking_failures() as setbacks:
            assert await call(chain, transport) == first
        return first, asked, round(now()), bool(setbacks)

    return in_virtual_time(both())


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ((ANSWERS, ANSWERS), (True, [0, 0], 0, False)),
        ((REVERTS, ANSWERS), (False, [0, 0], 0, False)),
        ((HANGS, ANSWERS), (True, [0, 1, 1], 1, False)),
        ((HANGS, HANGS, ANSWERS), (True, [0, 1, 2, 2], 2, False)),
        ((FAILS, ANSWERS), (True, [0, 1, 1], 0, False)),
        (({"result": []}, ANSWERS), (True, [0, 1, 1], 0, False)),
        ((REFUSES, ANSWERS), (True, [0, 1, 0, 1], 0, False)),
        ((HANGS, REFUSES), ("the RPC node refused the request", [0, 1, 1, 0], 3, True)),
        ((FAILS,), ("the RPC node refused the request", [0, 0], 0, True)),
        ((HANGS,), ("the RPC node did not answer in time", [0, 0], 12, True)),
    ],
)
def test_a_chains_nodes_fail_over(nodes, expected):
    assert two_calls(*nodes) == expected
