"""Runs a wallet tool, cold and in simulated time, behind a public endpoint's profile."""

from dataclasses import dataclass

import httpx

from evals.endpoints.evm_chain import builtin_entry
from tests.sandbox.evm.artifacts import compiled
from tests.sandbox.evm.blockscout import KEY
from tests.sandbox.evm.endpoint import EvmEndpoint
from tests.sandbox.evm.profiles import PROFILES
from tests.support.environment import run_tool
from tests.support.evm import evm_config, evm_sandbox, on
from tests.support.isolation import per_file
from tests.support.virtual import in_virtual_time
from tests.support.wording import assert_well_formed
from tick.domain.result import ToolResult
from tick.sources.deadline import now

LATENCY = 0.1
_LIMITS = ("log_limits", "requests_per_second", "rate_window_seconds", "concurrent_requests")
_LIST_URL = "http://127.0.0.1:9/tokens"


@dataclass
class Run:
    result: ToolResult
    endpoint: EvmEndpoint
    requests: int
    """To every upstream."""
    seconds: float


class _Network(httpx.ASGITransport):
    def __init__(self, listed):
        super().__init__(evm_sandbox().app)
        self.requests = 0
        # More than a batch holds, as on a real list.
        addresses = [*listed, *(f"0x{0xABC000 + number:040x}" for number in range(40))]
        self._list = {"tokens": [{"chainId": 31337, "address": each} for each in addresses]}

    async def handle_async_request(self, request):
        self.requests += 1
        if str(request.url).startswith(_LIST_URL):
            return httpx.Response(200, json=self._list)
        return await super().handle_async_request(request)


@per_file
def pinned_tokens():
    """With the coin and the stablecoin, as many as a built-in chain has. The first is a dollar."""
    artifact = compiled("Plain.sol", "CustomToken")
    return [evm_sandbox().deploy(artifact, name, name, 6, 10**18) for name in ("TWO", "P1", "P2")]


def chain_fields():
    dollar, *others = pinned_tokens()
    pinned = [{"address": each, "symbol": f"P{place}"} for place, each in enumerate(others, 1)]
    return on("v4") | {"stablecoins": [evm_sandbox().stablecoin, dollar], "pinned": pinned}


def run_behind(chain, tool, arguments, *, plan=None, listed=(), fields=None, archive=False):
    """`chain` is a built-in one's name. With `plan` there is a Blockscout key."""
    box = evm_sandbox()
    endpoint = box.endpoint(PROFILES[chain].archive() if archive else PROFILES[chain], LATENCY)
    limits = {key: value for key, value in builtin_entry(chain).items() if key in _LIMITS}
    limits = {"log_limits": {}} if archive else limits
    config = evm_config(**(fields or chain_fields()), **limits, rpc_url=endpoint.url)
    config["sources"] = {"uniswap_tokens": {"url": _LIST_URL}}
    variables = {}
    if plan:
        config["sources"]["blockscout"] = box.blockscout(plan, endpoint, LATENCY).config
        variables["blockscout_api_key"] = KEY

    async def run():
        network = _Network(listed)
        result = await run_tool(config, tool, arguments, network, **variables)
        return Run(result, endpoint, network.requests, now())

    ran = in_virtual_time(run())
    assert_well_formed(ran.result)
    return ran
