"""Runs wallet_risk, with stand-ins for the publishers of lists."""

import re

import httpx

from tests.support import environment
from tests.support.environment import run_tool
from tests.support.evm import evm_config
from tests.support.wording import assert_well_formed

LISTS_URL = "http://127.0.0.1:9/lists"
LISTS = {name: {"url": f"{LISTS_URL}/{name}"} for name in ("ofac", "scamsniffer")}
_SOMEONE = "0x" + "5a" * 20


async def wallet_risk(address, http=None, config=None, chain=None, **variables):
    arguments = {"address": address, "chain": chain}
    result = await run_tool(config or evm_config(), "wallet_risk", arguments, http, **variables)
    assert_well_formed(result)
    return result


def outcome(result, check_id="approvals"):
    return environment.outcome(result, check_id)


def grants(result):
    """The kind, spender and risk of each row, in order."""
    return [(row["kind"], row["spender"].value, row["risk"]) for row in result.data["approvals"]]


class Publishers(httpx.AsyncHTTPTransport):
    """`files` has a body or a status by file name. Other requests go on to the sandbox."""

    def __init__(self, headers=None, **files):
        super().__init__()
        self._files = {
            "ETH": [_SOMEONE],
            "USDT": [_SOMEONE],
            "all": {"address": [_SOMEONE]},
        } | files
        self._headers = headers
        self.asked = []

    async def handle_async_request(self, request):
        if not str(request.url).startswith(LISTS_URL):
            return await super().handle_async_request(request)
        self.asked.append(request.url.path)
        name = re.search(r"(?:sanctioned_addresses_|scamsniffer/)(\w+)\.json$", request.url.path)[1]
        body = self._files.get(name, [])
        if isinstance(body, int):
            return httpx.Response(body)
        return httpx.Response(200, json=body, headers=self._headers)
