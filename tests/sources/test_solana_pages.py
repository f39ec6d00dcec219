"""Reads of accounts that share a request under a rate limit."""

import asyncio
import json

import httpx
import pytest

from tests.support.environment import local_settings
from tick.chains.solana.rpc.client import SolanaRpc
from tick.domain.unread import UnreadableError
from tick.sandbox.solana.engine import new_address
from tick.tools.toolbox import Toolbox

pytestmark = pytest.mark.anyio
CONFIG = {"chains": {"solana": {"rpc_url": "http://127.0.0.1:1", "requests_per_second": 50}}}


async def read_together(groups, spoiled=None):
    """Each account names itself as its owner. A request that holds `spoiled` is refused."""
    asked = []

    def node(request):
        call = json.loads(request.content)
        asked.append(keys := call["params"][0])
        if spoiled in keys:
            return httpx.Response(413)
        value = [{"owner": key, "data": ["", "base64"]} for key in keys]
        result = {"context": {"slot": 1}, "value": value}
        return httpx.Response(200, json={"jsonrpc": "2.0", "id": call["id"], "result": result})

    async with Toolbox(local_settings(CONFIG), httpx.MockTransport(node)) as toolbox:
        rpc = toolbox.sources.client(SolanaRpc)
        return await asyncio.gather(*map(rpc.accounts, groups), return_exceptions=True), asked


async def test_each_reader_gets_its_own_accounts_from_the_fewest_requests():
    groups = [[new_address() for _ in range(30)] for _ in range(6)]
    read, asked = await read_together(groups)
    assert [len(keys) for keys in asked] == [90, 90]
    for group, accounts in zip(groups, read, strict=True):
        assert {key: each.owner for key, each in accounts.found.items()} == {k: k for k in group}


async def test_an_account_that_spoils_a_request_fails_only_its_own_reader():
    huge, plain = new_address(), new_address()
    (failed, read), _ = await read_together([[huge], [plain]], spoiled=huge)
    assert isinstance(failed, UnreadableError)
    assert list(read.found) == [plain]
