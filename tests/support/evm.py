"""One local EVM chain for each test file. Tests plant their own tokens on it."""

import json
from contextlib import asynccontextmanager
from decimal import Decimal

import httpx

from tests.support.environment import local_settings, program, run_tool
from tests.support.isolation import per_file, running
from tick.sandbox.evm.chain import EvmSandbox
from tick.tools.toolbox import Toolbox

CHAIN = "sandbox"


def evm_sandbox():
    """Started on first use. Without Node: a skip, or in CI a failure."""
    program("node")
    return _started()


@per_file
def _started():
    return running.enter_context(EvmSandbox())


def evm_config(**fields):
    """A configuration whose only chain is the sandbox, with these fields replaced. Whatever other
    tests have deployed, its only venue is v2, unless the fields are those of `on`."""
    return {"chains": {CHAIN: evm_sandbox().config | on("v2") | fields}}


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
    """Passes calls on to the sandbox, except those for which `answer(call)` gives the
    `result` or `error` part of a reply. It keeps every call in `calls`."""

    def __init__(self, answer=lambda call: None):
        super().__init__()
        self._answer = answer
        self.calls = []

    async def handle_async_request(self, request):
        sent = json.loads(request.content)
        calls = sent if isinstance(sent, list) else [sent]
        self.calls += calls
        response = await super().handle_async_request(request)
        body = json.loads(await response.aread())
        real = {reply["id"]: reply for reply in (body if isinstance(body, list) else [body])}
        replies = [
            {"jsonrpc": "2.0", "id": call["id"], **own}
            if (own := self._answer(call))
            else real[call["id"]]
            for call in calls
        ]
        return httpx.Response(200, json=replies if isinstance(sent, list) else replies[0])
