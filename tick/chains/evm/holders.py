"""Who owns an EVM token's supply."""

from tick.chains.evm.look import Look
from tick.domain.holders import Holders
from tick.domain.unread import UNSUPPORTED, UnreadableError


async def read_holders(look: Look) -> Holders:
    raise UnreadableError(UNSUPPORTED.cause, UNSUPPORTED.remedy)
