"""The tokens that a wallet deployed with its own transactions."""

import asyncio
from collections.abc import Sequence

from tick.chains.evm.history.client import HistoryClient
from tick.chains.evm.history.created import created_address
from tick.chains.evm.history.creation import (
    creation_at_first_move,
    indexed_creation,
    searched_creation,
)
from tick.chains.evm.history.launch import launch_in
from tick.chains.evm.history.moves import Move, moves_in, transfers
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.chains.evm.rpc.logs import LogBudget
from tick.chains.evm.snapshot import Snapshot
from tick.domain.history import Launch
from tick.domain.unread import Unread, UnreadableError

_LATEST_NONCES = 200
_MOST_TOKENS = 20
_BUDGET = LogBudget(requests=24, seconds=2, logs=2_000)
_UNDATED = Unread(
    "the dev has made other tokens, whose launches could not be read",
    "The operator can name an archive node.",
)


async def deployed_tokens(past: HistoryClient, snapshot: Snapshot, deployer: str) -> list[Launch]:
    """Each nonce fixes where a deployment would have landed, so no index is needed."""
    count = await past.state.nonce(deployer, snapshot.block)
    nonces = range(count)[::-1][:_LATEST_NONCES]
    places = [created_address(deployer, nonce) for nonce in nonces]
    supplies = await asyncio.gather(*(snapshot.view(each, erc20.TOTAL_SUPPLY) for each in places))
    supplied = [each for each, supply in zip(places, supplies, strict=True) if supply is not None]
    # NFT collections have a supply too, and no allowances.
    allowances = await asyncio.gather(
        *(snapshot.view(each, erc20.ALLOWANCE, deployer, deployer) for each in supplied)
    )
    tokens = [each for each, told in zip(supplied, allowances, strict=True) if told is not None]
    tokens = tokens[:_MOST_TOKENS]
    mints: list[Move] = []
    if new := [token for token in tokens if token not in past.launches]:
        query = transfers(new, [ZERO_ADDRESS])
        mints = moves_in((await past.logs.read(query, range(snapshot.block + 1), _BUDGET)).logs)
    return await asyncio.gather(
        *(_launch(past, snapshot, token, deployer, mints) for token in tokens)
    )


async def _launch(
    past: HistoryClient, snapshot: Snapshot, token: str, deployer: str, mints: Sequence[Move]
) -> Launch:
    if launch := past.launches.get(token):
        return launch
    own = [mint for mint in mints if mint.token == token]
    receipt = (
        await creation_at_first_move(past, own, 0, snapshot.block, all_read=False)
        or await searched_creation(past, token, snapshot.block, snapshot.block)
        or await indexed_creation(past, token)
    )
    if receipt is None:
        unread = past.index.offered_for(_UNDATED)
        raise UnreadableError.of(unread)
    return await launch_in(past, token, receipt, deployer)
