"""Whether the owner made a logged grant, judged by the transaction that logged it."""

import asyncio

from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.abi import Function
from tick.chains.evm.rpc.records import Transaction
from tick.chains.evm.simulation.fresh_wallets import fresh_wallet
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.wallet.approval_logs import Lead
from tick.domain.exposure import ApprovalOrigin

_NONCES = Function("nonces(address)", "uint256")
_GRANTING = (
    erc20.APPROVE,
    Function("increaseAllowance(address,uint256)"),
    Function("setApprovalForAll(address,bool)"),
)


async def origin_of(
    snapshot: Snapshot, wallet: str, lead: Lead, sent: Transaction
) -> ApprovalOrigin:
    spender = bytes.fromhex(lead.spender[2:])
    if sent.sender == wallet:
        # A lure logs a new grant in the very transaction that revokes the last.
        is_revocation = sent.input.startswith(erc20.APPROVE(lead.spender, 0))
        return (
            ApprovalOrigin.OWNER
            if spender in sent.input and not is_revocation
            else ApprovalOrigin.SPOOFED
        )
    code, permits, anyones = await asyncio.gather(
        snapshot.code(wallet),
        snapshot.view(lead.token, _NONCES, wallet),
        snapshot.view(lead.token, _NONCES, fresh_wallet()),
    )
    # A relayer or a bundler sends a smart wallet's call inside its own.
    is_carried = any(each.selector + spender.rjust(32, b"\0") in sent.input for each in _GRANTING)
    is_relayed = is_carried and sent.to != lead.token and (code or sent.to == wallet)
    # A drainer sends the permit that the owner was tricked into signing.
    return (
        ApprovalOrigin.UNVERIFIED
        if is_relayed or (permits and not anyones)
        else ApprovalOrigin.SPOOFED
    )
