"""Runs wallet_risk, with stand-ins for the publishers of lists."""

import httpx

from tests.support import environment
from tests.support.environment import run_tool
from tests.support.evm import evm_config
from tests.support.rest import FAKE_URL, RestFakes
from tests.support.wording import assert_well_formed

LISTS_URL = f"{FAKE_URL}/lists"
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


class Publishers(RestFakes):
    """The publishers of the address lists. `files` has a body or a status by file name."""

    def __init__(self, headers=None, **files):
        super().__init__()
        files = {"ETH": [_SOMEONE], "USDT": [_SOMEONE], "all": {"address": [_SOMEONE]}} | files

        def serve(_request, name):
            body = files.get(name, [])
            if isinstance(body, int):
                return httpx.Response(body)
            return httpx.Response(200, json=body, headers=headers)

        path = r"(?:sanctioned_addresses_|scamsniffer/)(?P<name>\w+)\.json$"
        self.router.get(path__regex=path).mock(side_effect=serve)

    @property
    def asked(self):
        return [request.url.path for request in self.requests]
