"""A passing failure of an upstream leaves no lasting effect. Time is simulated."""

import asyncio
import math

import httpx
import pytest

from tests.sources.test_scheduler import Server, client, echo
from tests.support.virtual import in_virtual_time
from tick.sources.deadline import now
from tick.sources.errors import RateLimitError
from tick.sources.scheduler import scheduled
from tick.sources.transient_failures import tracking_failures
from tick.sources.transport import Request, Transport, Upstream

TWO_NODES = ["http://main.test", "http://spare.test"]


def error(code, message):
    body = {"jsonrpc": "2.0", "id": 0, "error": {"code": code, "message": message}}
    return httpx.Response(200, json=body)


def test_a_learned_rate_loosens_and_is_then_dropped():
    async def run():
        rpc, allowed = client(Server(rate=5).respond), []
        for number in range(7):
            await echo(rpc, [number])
        for wait in (0, 10, 50, 240, 299):
            await asyncio.sleep(wait)
            allowed.append(rpc.nodes[0].scheduler.allowance("echo"))
        return allowed

    at_first, loosened, *later = in_virtual_time(run())
    assert at_first < loosened < 1000
    assert later == [math.inf] * 3


def test_a_caller_who_gives_up_does_not_end_the_backoff():
    server = Server(at_once=0)

    async def run():
        rpc = client(server.respond, batch_size=10)
        call = asyncio.create_task(echo(rpc, [1]))
        await asyncio.sleep(0.9)
        call.cancel()
        await asyncio.sleep(3)
        server.refused.clear()
        await asyncio.gather(*(rpc_call(rpc, number) for number in range(5)))

    async def rpc_call(rpc, number):
        await asyncio.sleep(number / 100)
        await echo(rpc, [number], seconds=0.5)

    in_virtual_time(run())
    assert len(server.refused) == 1


def test_one_failed_batch_does_not_turn_batching_off():
    server, failures = Server(), [error(-32603, "Internal error")]

    async def respond(request):
        return failures.pop() if failures else await server.respond(request)

    async def run():
        rpc = client(respond, batch_size=20)
        assert await echo(rpc, [1, 2]) == [1, 2]
        await asyncio.sleep(10)
        await echo(rpc, range(20))

    in_virtual_time(run())
    assert server.accepted[-1][1] == list(range(20))


@pytest.mark.parametrize(
    "message", ["context deadline exceeded", "context canceled", "connection refused"]
)
def test_a_gateways_outage_is_no_standing_limit(message):
    async def run():
        return await echo(client(lambda _: error(-32000, message)), [1])

    assert not in_virtual_time(run())[0].lasting


def with_a_refusing_spare(main):
    async def respond(request):
        if request.url.host == "spare.test":
            return error(-32601, "method not found")
        return await main(request)

    return client(respond, rpc_url=TWO_NODES)


def test_a_slow_node_still_answers_what_the_spare_refuses():
    async def run():
        return await echo(with_a_refusing_spare(Server(latency=1.3).respond), [1])

    assert in_virtual_time(run()) == [1]


def test_a_spares_refusal_during_an_outage_is_not_the_last_word():
    server = Server()

    async def main(request):
        return httpx.Response(503) if now() < 1 else await server.respond(request)

    async def run():
        rpc = with_a_refusing_spare(main)
        with tracking_failures() as failures:
            await echo(rpc, [1])
        await asyncio.sleep(2)
        return bool(failures), await echo(rpc, [2])

    assert in_virtual_time(run()) == (True, [2])


def test_each_caller_of_a_shared_fetch_keeps_its_own_deadline():
    replies = [httpx.Response(200, json=7), httpx.Response(429, headers={"retry-after": "2"})]
    transport = Transport(httpx.MockTransport(lambda _: replies.pop()))
    request = Request(Upstream("the source", "http://source.test"))

    def parse(reply):
        reply.raise_for_status()
        return reply.json()

    async def fetch(seconds):
        with scheduled(deadline=now() + seconds):
            return await transport.fetch(request, parse, cache_seconds=5)

    async def run():
        return await asyncio.gather(fetch(1), fetch(8), return_exceptions=True)

    hurried, patient = in_virtual_time(run())
    assert isinstance(hurried, RateLimitError)
    assert patient == 7
