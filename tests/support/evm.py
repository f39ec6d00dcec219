"""One local EVM chain for each test file. Tests plant their own tokens on it."""

import json
from contextlib import asynccontextmanager
from decimal import Decimal

import httpx
import pytest

from evals.endpoints.evm_chain import builtin_entry
from tests.sandbox.evm.chain import EvmSandbox
from tests.sandbox.evm.profiles import ROBINHOOD
from tests.support.environment import local_settings, program, run_tool
from tests.support.isolation import per_file, running
from tick.tools.toolbox import Toolbox

CHAIN = "sandbox"
# Pacing in real time would slow every test, so rate and concurrency are tested in simulated time.
PROFILE = ROBINHOOD.unpaced()
unlimited_node = pytest.mark.usefixtures("without_profile")
"""Marks a test that needs old state, traces, a wallet's whole history or anvil's block numbers."""


def evm_sandbox():
    """Start the sandbox on first use. Without Node, skip the test, or fail it in CI."""
    program("node")
    return _started()


@per_file
def _started():
    return running.enter_context(EvmSandbox())


@per_file
def _behind(profile):
    return evm_sandbox().endpoint(profile)


def evm_endpoint():
    """The endpoint that Tick reads, or None in a test marked `unlimited_node`."""
    return PROFILE and _behind(PROFILE)


def node_rpc(method, *params):
    """A result as Tick would get it, in the endpoint's block numbers."""
    return (evm_endpoint() or evm_sandbox()).reply(method, *params)["result"]


def evm_entry():
    """The sandbox's chain entry, with all that is deployed so far."""
    if not (endpoint := evm_endpoint()):
        return evm_sandbox().config
    limits = builtin_entry("robinhood")["log_limits"]
    return evm_sandbox().config | {"rpc_url": endpoint.url, "log_limits": limits}


def evm_config(**fields):
    """A configuration whose only chain is the sandbox, with these fields replaced. Whatever other
    tests have deployed, its only venue is v2, unless the fields are those of `on`."""
    return {"chains": {CHAIN: evm_entry() | on("v2") | fields}}


def on(*names):
    """The fields that name v2 and these venues or "lockers": `token_risk(token, **on("v4"))`."""
    sandbox = evm_sandbox()
    names = ("v2", *(["v4"] if "pons" in names else []), *names)
    parts = {name: getattr(sandbox, name) for name in names}
    lockers = parts.pop("lockers").config if "lockers" in parts else {}
    pons = {"pons": [sandbox.pons.locker]} if "pons" in parts else {}
    return {"venues": [part.config for part in parts.values()], "lockers": lockers | pons}


async def token_risk(address, http=None, **fields):
    return await run_tool(evm_config(**fields), "token_risk", {"address": address}, http)


@asynccontextmanager
async def reading(http=None, config=None, **variables):
    async with Toolbox(local_settings(config or evm_config(), **variables), http) as toolbox:
        yield toolbox.chains.reader(toolbox.chains.named(CHAIN))


def balance(sandbox, token, holder):
    return sandbox.call(token, "balanceOf(address)", "uint256", holder)


def value(result, key):
    return Decimal(result.figures[key].value)


class Meddler(httpx.AsyncHTTPTransport):
    """Passes calls on to the endpoint, except those for which `answer(call)` gives the
    `result` or `error` part of a reply. It keeps every call in `calls`."""

    def __init__(self, answer=lambda call: None):
        super().__init__()
        self._answer = answer
        self.calls = []

    async def handle_async_request(self, request):
        sent = json.loads(request.content)
        calls = sent if isinstance(sent, list) else [sent]
        self.calls += calls
        own = {call["id"]: part for call in calls if (part := self._answer(call))}
        if not own:
            return await super().handle_async_request(request)
        replies, status = [{"jsonrpc": "2.0", "id": key, **part} for key, part in own.items()], 200
        if rest := [call for call in calls if call["id"] not in own]:
            onward = httpx.Request("POST", request.url, json=rest, extensions=request.extensions)
            response = await super().handle_async_request(onward)
            if not isinstance(body := json.loads(await response.aread()), list):
                return httpx.Response(response.status_code, json=body)
            replies, status = replies + body, response.status_code
        return httpx.Response(status, json=replies if isinstance(sent, list) else replies[0])
