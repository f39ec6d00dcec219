"""Whether the owner made a logged grant, judged by the transaction that logged it."""

import asyncio

from tick.chains.evm import erc20
from tick.chains.evm.abi import Function
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.wallet.grant_logs import Lead
from tick.chains.evm.wallets import fresh_wallet
from tick.domain.exposure import Origin
from tick.sources.evm_records import Transaction

_NONCES = Function("nonces(address)", "uint256")


async def origin_of(snapshot: Snapshot, wallet: str, lead: Lead, sent: Transaction) -> Origin:
    spender = bytes.fromhex(lead.spender[2:])
    # A lure logs a new grant in the very transaction that revokes the last.
    if spender in sent.input and not sent.input.startswith(erc20.APPROVE(lead.spender, 0)):
        if sent.sender == wallet:
            return Origin.OWNER
    elif sent.sender == wallet:
        return Origin.STRANGER
    code, permits, anyones = await asyncio.gather(
        snapshot.code(wallet),
        snapshot.view(lead.token, _NONCES, wallet),
        snapshot.view(lead.token, _NONCES, fresh_wallet()),
    )
    # A relayer or a bundler sends a smart wallet's call, which must name the token.
    relayed = (code or sent.to == wallet) and sent.to != lead.token
    relayed = relayed and spender in sent.input and bytes.fromhex(lead.token[2:]) in sent.input
    # A drainer sends the permit that the owner was tricked into signing.
    return Origin.CLAIMED if relayed or (permits and not anyones) else Origin.STRANGER
