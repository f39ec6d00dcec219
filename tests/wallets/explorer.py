"""Blockscout's lists of one wallet's transfers, made from the sandbox's own blocks."""

from datetime import UTC, datetime

import httpx

from tests.support.evm import evm_sandbox
from tests.support.evm_index import URL, account, page
from tick.chains.evm import erc20

_PAGE = 50


class Explorer(httpx.AsyncBaseTransport):
    """It knows the blocks from `first` on. `internal` are rows of internal transactions."""

    def __init__(self, node, first, internal=()):
        self._node = node
        self._lists = {"transactions": [], "token-transfers": []}
        self._lists["internal-transactions"] = list(internal)
        rpc = evm_sandbox().rpc
        for number in range(first, int(rpc("eth_blockNumber"), 16) + 1):
            block = rpc("eth_getBlockByNumber", hex(number), True)
            time = datetime.fromtimestamp(int(block["timestamp"], 16), UTC).isoformat()
            for sent in block["transactions"]:
                receipt = rpc("eth_getTransactionReceipt", sent["hash"])
                self._add(sent, receipt, {"block_number": number, "timestamp": time})

    def _add(self, sent, receipt, when):
        self._lists["transactions"].append(
            when
            | {"hash": sent["hash"], "position": 0, "value": str(int(sent["value"], 16))}
            | {"from": account(sent["from"]), "to": sent["to"] and account(sent["to"])}
            | {"status": "ok" if receipt["status"] == "0x1" else "error"}
        )
        self._lists["token-transfers"] += (
            when
            | {"transaction_hash": sent["hash"], "log_index": int(log["logIndex"], 16)}
            | {"from": account("0x" + log["topics"][1][26:])}
            | {"to": account("0x" + log["topics"][2][26:])}
            | {"token": {"address_hash": log["address"]}}
            | {"total": {"value": str(int(log["data"], 16))}}
            for log in receipt["logs"]
            if log["topics"][0] == "0x" + erc20.TRANSFERRED.topic.hex()
        )

    async def handle_async_request(self, request):
        if not str(request.url).startswith(URL):
            return await self._node.handle_async_request(request)
        *_, wallet, name = request.url.path.split("/")
        if name not in self._lists:
            return httpx.Response(404, json={"message": "Not found"})
        rows = [
            row
            for row in reversed(self._lists[name])
            if account(wallet) in (row["from"], row["to"])
        ]
        start = int(request.url.params.get("items_count", 0))
        more = {"items_count": start + _PAGE} if start + _PAGE < len(rows) else None
        return httpx.Response(200, json=page(rows[start : start + _PAGE], more))

    async def aclose(self):
        await self._node.aclose()
