"""Blockscout beside the sandbox's node: the real index of its blocks, or scripted replies."""

import asyncio

import httpx

from tests.sandbox.evm.blockscout import KEY, UNLIMITED
from tests.support.evm import evm_config, evm_endpoint, evm_sandbox

URL = "http://127.0.0.1:9/index"
MOMENT = "2027-01-02T09:00:00.000000Z"


def indexed_config():
    return evm_config() | {"sources": {"blockscout": {"url": URL, "requests_per_second": 0}}}


def account(address, *, is_contract=False):
    return {"hash": "0x" + address[2:].upper(), "is_contract": is_contract, "proxy_type": None}


def page(items, more=None):
    return {"items": items, "next_page_params": more}


def holding(address, amount):
    return {"address": account(address), "value": str(amount), "token_id": None}


def transaction(sent, sender, to, value, block):
    return _movement(sender, to, value, block) | {"hash": sent, "position": 0, "status": "ok"}


def internal(sent, sender, to, value, block):
    fields = {"transaction_hash": sent, "transaction_index": 0, "success": True}
    return _movement(sender, to, value, block) | fields


def token_transfer(receipt, sender, to, value):
    log = receipt["logs"][0]
    return _movement(sender, to, value, int(log["blockNumber"], 16)) | {
        "transaction_hash": log["transactionHash"],
        "log_index": int(log["logIndex"], 16),
        "token": {"address_hash": log["address"]},
        "total": {"value": str(value), "decimals": "6"},
    }


def _movement(sender, to, value, block):
    parties = {"from": account(sender), "to": account(to)}
    return parties | {"value": str(value), "block_number": block, "timestamp": MOMENT}


class Explorer(httpx.AsyncBaseTransport):
    """The sandbox's Blockscout answers at `URL`, and the transport `node` everywhere else."""

    def __init__(self, node, plan=UNLIMITED, endpoint=None):
        self._node = node
        self.blockscout = evm_sandbox().blockscout(plan, endpoint or evm_endpoint())

    async def handle_async_request(self, request):
        if not str(request.url).startswith(URL):
            return await self._node.handle_async_request(request)
        return self.blockscout.respond(request, asyncio.get_running_loop().time())

    async def aclose(self):
        await self._node.aclose()


class Index(httpx.AsyncBaseTransport):
    """`replies` has a body or a response by path; `otherwise` answers the other paths."""

    def __init__(self, node, replies, otherwise=None):
        self._node, self._replies = node, replies
        self._otherwise = otherwise or httpx.Response(404, json={"message": "Not found"})
        self.requests = []

    async def handle_async_request(self, request):
        if not str(request.url).startswith(URL):
            return await self._node.handle_async_request(request)
        self.requests.append(request)
        assert request.headers["authorization"] == f"Bearer {KEY}"
        reply = self._replies.get(request.url.path.split("/31337/api/v2/")[1], self._otherwise)
        if isinstance(reply, httpx.Response):
            return httpx.Response(reply.status_code, headers=reply.headers, content=reply.content)
        return httpx.Response(200, json=reply)

    async def aclose(self):
        await self._node.aclose()
