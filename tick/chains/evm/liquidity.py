"""The depth of an EVM token's pools, and who can withdraw it."""

from tick.chains.evm.look import Look
from tick.domain.liquidity import Liquidity
from tick.domain.unread import UNSUPPORTED, UnreadableError


async def read_liquidity(look: Look) -> Liquidity:
    raise UnreadableError(UNSUPPORTED.cause, UNSUPPORTED.remedy)
