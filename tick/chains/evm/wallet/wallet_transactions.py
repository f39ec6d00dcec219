"""From a wallet's entries to its deals. A Transfer log proves nothing about who sent it, so the
receipt is read for that."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tick.chains.evm.history.pool_events import PoolLogSource, decode_pool_events
from tick.chains.evm.history.transfer_logs import as_topic
from tick.chains.evm.rpc.abi import Event
from tick.chains.evm.rpc.records import Receipt
from tick.chains.evm.wallet.entries import entries_in
from tick.chains.evm.wallet.x402 import AUTHORIZED, PROXIES
from tick.domain.activity import WalletTransaction, WalletTransfer, is_swap
from tick.domain.quote import NATIVE

_USER_OPERATION = Event(
    "UserOperationEvent(bytes32,address,address,uint256,bool,uint256,uint256)"
).topic
_SAFE_EXECUTED = Event("ExecutionSuccess(bytes32,uint256)").topic
# Of ERC-4337: v0.6, v0.7 and v0.8.
_ENTRY_POINTS = (
    "0x5ff137d4b0fdcd49dca30c7cf57e578a026d2789",
    "0x0000000071727de22e5e9d8baf0edac6f37da032",
    "0x4337084d9e255ff0702461cf8895ce9e3b5ff108",
)


@dataclass
class Draft:
    transaction: str
    block: int
    position: int
    time: int | None
    transfers: list[WalletTransfer] = field(default_factory=list)
    signer: str | None = None
    has_swap: bool = False

    @property
    def takes_out(self) -> bool:
        return any(transfer.amount and not transfer.is_inflow for transfer in self.transfers)

    def learn(self, wallet: str, receipt: Receipt) -> None:
        """Its logs also have the transfers that a cut scan lacks."""
        coin = [transfer for transfer in self.transfers if transfer.asset == NATIVE]
        self.transfers = [*coin, *(entry.transfer for entry in entries_in(wallet, receipt.logs))]
        self.signer = wallet if _is_authorized(wallet, receipt, self.transfers) else receipt.sender
        self.position = max([self.position, *(log.position for log in receipt.logs)])
        books = [
            PoolLogSource(emitter, "", True) for emitter in {log.address for log in receipt.logs}
        ]
        self.has_swap = bool(decode_pool_events(books, receipt.logs))

    def build(self, wallet: str, wrapped: str | None, time: int) -> WalletTransaction:
        moved = [transfer for transfer in self.transfers if transfer.amount]
        wraps = any(
            transfer.asset == NATIVE and wrapped and transfer.counterparty == wrapped
            for transfer in moved
        )
        if is_swap(moved) or (self.signer == wallet and (self.has_swap or wraps)):
            transfers = [replace(transfer, is_trade=True) for transfer in _netted(moved)]
            return WalletTransaction(self.transaction, self.block, time, transfers, self.signer)
        return WalletTransaction(self.transaction, self.block, time, self.transfers, self.signer)


def _is_authorized(wallet: str, receipt: Receipt, transfers: Sequence[WalletTransfer]) -> bool:
    """Anyone can emit these events, so each counts only from the contract that would know."""
    own, sent = (
        as_topic(wallet),
        {transfer.asset for transfer in transfers if not transfer.is_inflow},
    )
    vouching = {log.address for log in receipt.logs if log.topics[:2] == (AUTHORIZED, own)}
    return (
        receipt.sender == wallet
        or (receipt.to in PROXIES and len(transfers) == 1 and bool(sent))
        or (bool(sent) and sent <= vouching)
        or any(
            (log.address == wallet and log.topics[:1] == (_SAFE_EXECUTED,))
            or (log.address in _ENTRY_POINTS and log.topics[0:3:2] == (_USER_OPERATION, own))
            for log in receipt.logs
        )
    )


def _netted(transfers: Sequence[WalletTransfer]) -> list[WalletTransfer]:
    """One for each asset, so that a refund or a tax is no leg of its own. The largest names the
    counterparty."""
    gains: dict[str, int] = {}
    parties: dict[str, str | None] = {}
    for transfer in sorted(transfers, key=lambda transfer: transfer.amount):
        gains[transfer.asset] = gains.get(transfer.asset, 0) + transfer.gain
        parties[transfer.asset] = transfer.counterparty
    return [
        WalletTransfer(asset, abs(gain), gain > 0, parties[asset])
        for asset, gain in gains.items()
        if gain
    ]
