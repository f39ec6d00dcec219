"""Makes a sandbox token look very busy, behind Robinhood Chain's limits."""

import json

import httpx

from tests.support.evm import node_rpc
from tests.support.evm_provider import blocks_of, head, refusal
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.abi import Event

HOLDERS, BLOCKS, BUYS_A_BLOCK = 100_000, 100_000, 10
_EACH = 4 * 10**20
_SWAP = "0x" + Event("Swap(address,uint256,uint256,uint256,uint256,address)").topic.hex()
_SYNC = "0x" + Event("Sync(uint112,uint112)").topic.hex()
_TRANSFER = "0x" + erc20.TRANSFERRED.topic.hex()
_PREFIX = "c0ffee"


class Crowd(httpx.AsyncHTTPTransport):
    """After the sandbox's last block come a million buys by a hundred thousand wallets."""

    def __init__(self, sandbox, token, pool):
        super().__init__()
        self._sandbox, self._token, self._pair = sandbox, token, pool
        self._last = head()
        self._header = node_rpc("eth_getBlockByNumber", "latest", False)
        self.requests = 0

    async def handle_async_request(self, request):
        self.requests += 1
        sent = json.loads(request.content)
        calls = sent if isinstance(sent, list) else [sent]
        own = {call["id"]: self._answer(call) for call in calls}
        replies = [
            f'{{"jsonrpc":"2.0","id":{number},{part}}}' for number, part in own.items() if part
        ]
        if passed := [call for call in calls if not own[call["id"]]]:
            body = json.dumps(passed).replace(f'"{hex(self._last + BLOCKS)}"', '"latest"')
            onward = httpx.Request(
                "POST", request.url, content=body, headers={"content-type": "application/json"}
            )
            response = await super().handle_async_request(onward)
            replies += map(json.dumps, json.loads(await response.aread()))
        text = ",".join(replies)
        return httpx.Response(200, content=f"[{text}]" if isinstance(sent, list) else text)

    def _answer(self, call):
        method, params = call["method"], call["params"]
        if method == "eth_getLogs":
            return self._logs(params[0], blocks_of(call))
        if method == "eth_blockNumber":
            return f'"result":"{self._last + BLOCKS:#x}"'
        if method == "eth_getBlockByNumber":
            number = self._last + BLOCKS if params[0] == "latest" else int(params[0], 16)
            header = self._header | {"number": hex(number), "timestamp": hex(self._time(number))}
            return f'"result":{json.dumps(header)}' if number > self._last else None
        if method == "eth_call" and params[0]["data"].startswith(f"0x70a08231{0:024}{_PREFIX}"):
            return f'"result":"0x{_EACH * BLOCKS * BUYS_A_BLOCK // HOLDERS:064x}"'
        return None

    def _time(self, block):
        return int(self._header["timestamp"], 16) + (block - self._last) // 10

    def _logs(self, query, blocks):
        emitter, topics = query.get("address"), query["topics"]
        busy = range(max(blocks.start, self._last + 1), blocks.stop)
        if emitter not in (self._token, self._pair) or len(topics) > 1:
            busy = range(0)
        if len(busy) * BUYS_A_BLOCK * (1 + (emitter == self._pair)) > 10_000:
            return json.dumps(refusal("logs matched by query exceeds limit of 10000"))[1:-1]
        logs = []
        if blocks.start <= self._last:
            real = query | {"toBlock": hex(min(blocks[-1], self._last))}
            logs += map(json.dumps, node_rpc("eth_getLogs", real))
        for block in busy:
            for place in range(BUYS_A_BLOCK):
                logs += self._buy(emitter, block, place)
        return f'"result":[{",".join(logs)}]'

    def _buy(self, emitter, block, place):
        number = block * BUYS_A_BLOCK + place
        buyer, pool = f"0x{0:024}{_PREFIX}{number % HOLDERS:034x}", f"0x{self._pair[2:]:0>64}"

        def log(index, topics, *words):
            data = "".join(f"{word:064x}" for word in words)
            return (
                f'{{"address":"{emitter}","topics":{json.dumps(topics)},"data":"0x{data}",'
                f'"blockNumber":"{block:#x}","blockHash":"0x{block:064x}","removed":false,'
                f'"transactionHash":"0x{number:064x}","transactionIndex":"{place:#x}",'
                f'"logIndex":"{place * 3 + index:#x}"}}'
            )

        if emitter == self._token:
            return [log(0, [_TRANSFER, pool, buyer], _EACH)]
        is_first = self._token < self._sandbox.wrapped_native
        amounts = (0, 10**13, _EACH, 0) if is_first else (10**13, 0, 0, _EACH)
        return [log(1, [_SYNC], 1, 1), log(2, [_SWAP, buyer, buyer], *amounts)]
