"""Simulated time, so that the load on the machine changes no result."""

import asyncio

import httpx

from evals.faults.virtual_time import VirtualLoop
from tick.sources.deadline import now

_ROUND_TRIP_SECONDS = 0.1


def in_virtual_time(work):
    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        return runner.run(work)


def distant(respond, latency):
    """A transport on which `respond(request)` is that many seconds away."""

    async def late(request):
        await asyncio.sleep(latency)
        return respond(request)

    return httpx.MockTransport(late)


def round_trips(respond, work):
    """Return the result of `work(transport)`, and how many of its requests ran one after
    another."""

    async def timed():
        return await work(distant(respond, _ROUND_TRIP_SECONDS)), round(now() / _ROUND_TRIP_SECONDS)

    return in_virtual_time(timed())
