"""Who funded an EVM wallet, and what it has launched."""

from collections.abc import Collection, Mapping, Sequence

from tick.config.chain import Chain
from tick.domain.history import Funding, Launch
from tick.domain.unread import UNSUPPORTED, Unread, UnreadableError
from tick.sources.evm_node import EvmNode
from tick.sources.hub import Sources


async def read_funding(
    chain: Chain, sources: Sources, node: EvmNode, wallets: Collection[str]
) -> Mapping[str, Funding | Unread | None]:
    raise UnreadableError(UNSUPPORTED.cause, UNSUPPORTED.remedy)


async def read_launches_by(
    chain: Chain, sources: Sources, node: EvmNode, deployer: str
) -> Sequence[Launch]:
    raise UnreadableError(UNSUPPORTED.cause, UNSUPPORTED.remedy)
