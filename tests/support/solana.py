"""One Solana sandbox per test file, the recorded accounts, and a node that can misbehave."""

import asyncio
import json
from base64 import b64decode
from contextlib import asynccontextmanager

import httpx

from tests.sandbox.solana.chain import SolanaSandbox
from tests.sandbox.solana.endpoint import Endpoint
from tests.sandbox.solana.plans import HELIUS_FREE_UNPACED
from tests.support.environment import local_settings, run_tool, shared
from tests.support.isolation import per_file, running
from tick.chains.solana.addresses import CLOCK_SYSVAR
from tick.chains.solana.reader import SolanaReader
from tick.sandbox.solana.builder import SolanaLaunchBuilder
from tick.sandbox.solana.engine import new_address
from tick.sources.base import Sources
from tick.sources.transport import Transport


@per_file
def solana_sandbox():
    """The tests of a file share it, so use new addresses and never rely on the slot or the
    epoch."""
    return running.enter_context(SolanaSandbox())


def solana_config():
    return {"chains": {"solana": solana_sandbox().config}}


@per_file
def solana_builder():
    return SolanaLaunchBuilder(solana_sandbox())


def helius_config(endpoint):
    """Point the Helius sources at this endpoint. Use it with `helius_api_key`."""
    service = {"url": endpoint.url, "requests_per_second": 0}
    return {"sources": {"helius": service, "helius_wallet": service}}


@asynccontextmanager
async def solana_sources(config=None, http=None, **variables):
    transport = Transport(http)
    try:
        yield Sources(local_settings(config or solana_config(), **variables), transport)
    finally:
        await transport.aclose()


def solana_reader(sources):
    return SolanaReader(sources.settings.chains["solana"], sources)


def on_free_plan(engine, call):
    """The reply of Helius's free plan, without its rates."""
    return json.loads(Endpoint(engine, HELIUS_FREE_UNPACED, "", 0).respond(call).body)


class Node(httpx.MockTransport):
    """The sandbox's answers without a socket. `alter(call, reply)` may change a reply in place,
    or return another reply or an httpx.Response."""

    def __init__(self, alter=lambda call, reply: None):
        super().__init__(self._respond)
        self.alter = alter
        self.calls = []

    def _respond(self, request):
        call = json.loads(request.content)
        self.calls.append(call)
        reply = on_free_plan(solana_sandbox(), call)
        reply = self.alter(call, reply) or reply
        return reply if isinstance(reply, httpx.Response) else httpx.Response(200, json=reply)


class Provider(httpx.MockTransport):
    """The sandbox under a plan, without a socket, so that it also runs in virtual time."""

    def __init__(self, plan, latency=0, engine=None):
        super().__init__(self._respond)
        self.endpoint, self._latency = Endpoint(engine or solana_sandbox(), plan, "", 0), latency
        self.http_requests = 0

    async def _respond(self, request):
        self.http_requests += 1
        reply = self.endpoint.respond(json.loads(request.content))
        await asyncio.sleep(self._latency)
        return httpx.Response(reply.status_code, headers=reply.raw_headers, content=reply.body)


def refusal(call):
    return {"jsonrpc": "2.0", "id": call["id"], "error": {"code": -32005, "message": "behind"}}


def without_clock(call, reply):
    if call["method"] == "getMultipleAccounts" and CLOCK_SYSVAR in call["params"][0]:
        reply["result"]["value"][call["params"][0].index(CLOCK_SYSVAR)] = None


async def token_risk(address, node=None):
    return await run_tool(solana_config(), "token_risk", {"address": address}, node or Node())


def recording(name):
    return json.loads(shared(f"recorded/solana/{name}.json").read_text())


def account_data(entry):
    data = entry.get("data_b64") or entry["data"]
    return b64decode(data if isinstance(data, str) else data[0])


def plant_recorded(name, *, at=None, owner=None):
    """Write a recorded account at `at`, or else at its recorded address or a new one."""
    file = recording(f"accounts/{name}")
    entry = file["result"]["value"] if "result" in file else file.get("account", file)
    address = at or file.get("address") or file.get("pubkey") or new_address()
    return solana_sandbox().plant(address, owner or entry["owner"], account_data(entry))
