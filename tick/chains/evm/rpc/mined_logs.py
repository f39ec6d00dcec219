"""The logs in a node's answer."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, TypeAdapter

from tick.chains.evm.rpc.calls import Log, Quantity

_SAMPLE = 10


class MinedLog(Log):
    block: Quantity = Field(alias="blockNumber")
    transaction: str = Field(alias="transactionHash")
    index: Quantity = Field(alias="logIndex")
    position: Quantity = Field(default=0, alias="transactionIndex")
    time: Annotated[Quantity, Field(lt=2**36)] | None = Field(default=0, alias="blockTimestamp")
    """Zero or None where the node does not give it."""
    removed: bool | None = False


_LOGS = TypeAdapter(list[MinedLog])


def _sampled(logs: list[Any]) -> list[Any]:
    """Enough to pass over a node whose logs have another shape. All of them take too long here."""
    _LOGS.validate_python(logs[:_SAMPLE])
    return logs


RAW_LOGS: TypeAdapter[list[Any]] = TypeAdapter(Annotated[list[Any], AfterValidator(_sampled)])


def mined_in(blocks: range, raw: list[Any]) -> list[MinedLog] | None:
    """In the chain's order. None if any of them is misshapen."""
    try:
        logs = _LOGS.validate_python(raw)
    except ValueError:
        return None
    kept = (log for log in logs if log.block in blocks and not log.removed)
    return sorted(kept, key=lambda log: (log.block, log.index))
