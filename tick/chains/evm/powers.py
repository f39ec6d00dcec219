"""What someone can do to an EVM token's holders."""

from tick.chains.evm.look import Look
from tick.domain.power import Powers
from tick.domain.unread import UNSUPPORTED, UnreadableError


async def read_powers(look: Look) -> Powers:
    raise UnreadableError(UNSUPPORTED.cause, UNSUPPORTED.remedy)
