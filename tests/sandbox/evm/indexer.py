"""An explorer's index of the local chain, read from its blocks, receipts and traces."""

import threading
from dataclasses import dataclass
from typing import Any

from tests.sandbox.evm.block_numbers import BlockNumbers
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.sandbox.evm.client import SandboxClient
from tick.sandbox.evm.toolchain import SandboxError

_TRANSFER_TOPIC = "0x" + erc20.TRANSFERRED.topic.hex()


@dataclass(frozen=True)
class IndexEntry:
    """A transaction, an internal call, a log or a token transfer."""

    block: int
    time: int
    transaction: str
    position: int
    """The index of the transaction in its block."""
    index: int
    """The index of a log in its block, or of a call in its transaction."""
    sender: str
    to: str | None
    """For a log, its emitter. None where a contract is created."""
    value: int = 0
    created: str | None = None
    succeeded: bool = True
    token: str | None = None
    topics: tuple[str, ...] = ()
    data: str = "0x"

    @property
    def order(self) -> tuple[int, int, int]:
        return self.block, self.position, self.index


class Indexer:
    """Keeps lists in chain order, as of the last `update`. Without `blocks`, it uses anvil's block
    numbers."""

    def __init__(self, client: SandboxClient, blocks: BlockNumbers | None = None) -> None:
        self._client, self._blocks = client, blocks
        self._balances: dict[tuple[str, str], int] = {}
        self.head = 0
        self.lock = threading.Lock()
        """For callers on several threads to hold while they update and read."""
        self._clear()

    def update(self) -> None:
        rpc = self._client.rpc
        head = rpc("eth_getBlockByNumber", "latest", False)
        if self._hashes[-1:] == [head["hash"]]:
            return
        if self._hashes:
            last = rpc("eth_getBlockByNumber", hex(len(self._hashes) - 1), False)
            if not last or last["hash"] != self._hashes[-1]:
                self._clear()
        if self._blocks:
            self._blocks.refresh()
        self._balances = {}
        for number in range(len(self._hashes), int(head["number"], 16) + 1):
            self._add_block(number)

    def holders(self, token: str) -> dict[str, int]:
        """Read the balance of everyone who has received the token, as an explorer does."""
        owners = {each.to for each in self.token_transfers if each.token == token}
        held = {owner: self._balance(token, owner) for owner in owners - {ZERO_ADDRESS} if owner}
        return {owner: amount for owner, amount in held.items() if amount}

    def holdings(self, owner: str) -> dict[str, int]:
        tokens = {each.token for each in self.token_transfers if each.to == owner}
        held = {token: self._balance(token, owner) for token in tokens if token}
        return {token: amount for token, amount in held.items() if amount}

    def _balance(self, token: str, owner: str) -> int:
        if (token, owner) not in self._balances:
            call = {"to": token, "data": "0x" + erc20.BALANCE_OF(owner).hex()}
            try:
                word = self._client.rpc("eth_call", call, "latest")[2:66]
            except SandboxError:
                word = ""
            self._balances[token, owner] = int(word or "0", 16)
        return self._balances[token, owner]

    def _clear(self) -> None:
        self._hashes: list[str] = []
        self.transactions: list[IndexEntry] = []
        self.internal_calls: list[IndexEntry] = []
        self.logs: list[IndexEntry] = []
        self.token_transfers: list[IndexEntry] = []
        self.creations: dict[str, IndexEntry] = {}

    def _add_block(self, number: int) -> None:
        rpc = self._client.rpc
        block = rpc("eth_getBlockByNumber", hex(number), True)
        self._hashes.append(block["hash"])
        self.head = self._blocks.from_anvil(number) if self._blocks else number
        if not block["transactions"]:
            return
        receipts = rpc("eth_getBlockReceipts", hex(number))
        for position, (sent, receipt) in enumerate(
            zip(block["transactions"], receipts, strict=True)
        ):
            place = (self.head, int(block["timestamp"], 16), sent["hash"], position)
            succeeded = receipt["status"] == "0x1"
            parties = (sent["from"], sent["to"], int(sent["value"], 16))
            entry = IndexEntry(*place, 0, *parties, receipt["contractAddress"], succeeded)
            self._add_call(self.transactions, entry)
            self._add_traces(place, rpc("trace_transaction", sent["hash"]))
            for log in receipt["logs"]:
                self._add_log(place, sent["from"], log)

    def _add_call(self, calls: list[IndexEntry], call: IndexEntry) -> None:
        calls.append(call)
        if call.created and call.succeeded:
            self.creations[call.created] = call

    def _add_traces(self, place: tuple[int, int, str, int], traces: list[Any]) -> None:
        failed = [trace["traceAddress"] for trace in traces if trace.get("error")]
        for index, trace in enumerate(traces[1:], 1):
            action, path = trace["action"], trace["traceAddress"]
            if trace["type"] == "suicide":
                parties = (action["address"], action["refundAddress"], int(action["balance"], 16))
            else:
                moves_coin = action.get("callType", "call") == "call"
                parties = (action["from"], action.get("to"), int(action["value"], 16) * moves_coin)
            created = (trace.get("result") or {}).get("address")
            succeeded = not any(path[: len(parent)] == parent for parent in failed)
            self._add_call(
                self.internal_calls, IndexEntry(*place, index, *parties, created, succeeded)
            )

    def _add_log(self, place: tuple[int, int, str, int], sender: str, log: Any) -> None:
        index, topics, data = int(log["logIndex"], 16), tuple(log["topics"]), log["data"]
        self.logs.append(
            IndexEntry(*place, index, sender, log["address"], topics=topics, data=data)
        )
        # With a fourth topic it moves an NFT.
        if len(topics) == 3 and topics[0] == _TRANSFER_TOPIC:
            parties = ("0x" + topics[1][-40:], "0x" + topics[2][-40:], int(data[2:66] or "0", 16))
            self.token_transfers.append(IndexEntry(*place, index, *parties, token=log["address"]))
