"""An EVM node's mined blocks, transactions and receipts."""

from collections.abc import Iterator
from typing import Annotated, TypeVar

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter

from tick.config.chain import Chain
from tick.sources.evm_calls import Block, Data, Quantity
from tick.sources.evm_logs import MinedLog
from tick.sources.jsonrpc import NODE, JsonRpc
from tick.sources.setbacks import count_setback
from tick.sources.shape import Shape
from tick.sources.transport import Transport, UpstreamError

T = TypeVar("T")
_Address = Annotated[str, AfterValidator(str.lower)]


class Transaction(Shape):
    hash: str
    position: Quantity = Field(alias="transactionIndex")
    sender: _Address = Field(alias="from")
    to: _Address | None = None
    nonce: Quantity = 0
    value: Quantity = 0
    input: Data = b""


class FullBlock(Block):
    transactions: list[Transaction]


class Receipt(Shape):
    transaction_hash: str
    block_number: Quantity
    sender: _Address = Field(alias="from")
    to: _Address | None = None
    contract_address: _Address | None = None
    logs: list[MinedLog]
    status: Quantity = 1
    gas_used: Quantity = 0
    effective_gas_price: Quantity = 0
    l1_fee: Quantity | None = None
    """What an OP Stack chain charges on top."""

    @property
    def fee(self) -> int:
        return self.gas_used * self.effective_gas_price + (self.l1_fee or 0)


class Frame(Shape):
    """A call within a transaction."""

    type: str
    sender: _Address = Field(alias="from")
    to: _Address | None = None
    value: Quantity = 0
    error: str | None = None
    calls: list["Frame"] = Field(default_factory=list)

    def payments(self) -> Iterator["Frame"]:
        """The calls that moved coin and were not undone."""
        if not self.error:
            # A delegated call shows the value of the call around it.
            if self.value and self.type not in ("DELEGATECALL", "CALLCODE"):
                yield self
            for call in self.calls:
                yield from call.payments()


class _Trace(Shape):
    result: Frame


_TRACES = TypeAdapter(list[_Trace], config=ConfigDict(defer_build=True))
_HEADER: TypeAdapter[Block | None] = TypeAdapter(Block | None)
_BLOCK: TypeAdapter[FullBlock | None] = TypeAdapter(FullBlock | None)
_TRANSACTION: TypeAdapter[Transaction | None] = TypeAdapter(Transaction | None)
_RECEIPT: TypeAdapter[Receipt | None] = TypeAdapter(Receipt | None)


class EvmRecords:
    def __init__(self, chain: Chain, transport: Transport) -> None:
        self._rpc = JsonRpc(chain, transport, group="records")

    async def time(self, block: int) -> int:
        header = await self._rpc.call("eth_getBlockByNumber", [hex(block), False], _HEADER)
        return _kept(header).timestamp

    async def block(self, number: int) -> FullBlock:
        params = [hex(number), True]
        return _kept(await self._rpc.call("eth_getBlockByNumber", params, _BLOCK, alone=True))

    async def traces(self, number: int) -> list[Frame]:
        """One for each transaction of the block. Public nodes refuse it."""
        params = [hex(number), {"tracer": "callTracer"}]
        traces = await self._rpc.call("debug_traceBlockByNumber", params, _TRACES, alone=True)
        return [trace.result for trace in traces]

    async def transaction(self, transaction: str) -> Transaction:
        return _kept(await self._rpc.call("eth_getTransactionByHash", [transaction], _TRANSACTION))

    async def receipt(self, transaction: str) -> Receipt:
        return _kept(await self._rpc.call("eth_getTransactionReceipt", [transaction], _RECEIPT))


def _kept(record: T | None) -> T:
    if record is None:
        # A node that lags gives the same answer.
        count_setback()
        raise UpstreamError(
            f"{NODE} does not keep old records", "The operator can name an archive node."
        )
    return record
