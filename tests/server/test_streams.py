"""In simulated time."""

import asyncio

from evals.faults.virtual_time import VirtualLoop
from tick.server.http_io import EventStream, event

SCOPE = {"type": "http", "method": "POST", "asgi": {"spec_version": "2.3"}}


def streamed(events, send):
    """How many seconds it took."""

    async def run():
        await EventStream(events)(SCOPE, asyncio.Event().wait, send)
        return asyncio.get_running_loop().time()

    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        return round(runner.run(run()))


def test_a_quiet_stream_has_heartbeats_until_it_ends():
    sent = []

    async def late():
        await asyncio.sleep(25)
        yield event(b"{}", "answer")

    async def send(message):
        sent.append(message.get("body"))

    assert streamed(late(), send) == 25
    assert sent[1:] == [b": ping\n\n", b": ping\n\n", b"event: answer\ndata: {}\n\n", b""]


def test_a_reader_that_takes_nothing_is_dropped_with_its_work():
    ended = []

    async def endless():
        try:
            while True:
                yield event(b"{}")
        finally:
            ended.append(True)

    async def send(message):
        if "body" in message:
            await asyncio.Event().wait()

    assert (streamed(endless(), send), ended) == (30, [True])
