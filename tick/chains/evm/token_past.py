"""An EVM token's launch and its transfers since."""

from collections.abc import Collection

from tick.chains.evm.look import Look
from tick.domain.history import History, Launch
from tick.domain.unread import UNSUPPORTED, UnreadableError


async def read_launch(look: Look) -> Launch:
    raise UnreadableError(UNSUPPORTED.cause, UNSUPPORTED.remedy)


async def read_history(look: Look) -> History:
    raise UnreadableError(UNSUPPORTED.cause, UNSUPPORTED.remedy)


async def read_history_of(look: Look, owners: Collection[str]) -> History:
    raise UnreadableError(UNSUPPORTED.cause, UNSUPPORTED.remedy)
