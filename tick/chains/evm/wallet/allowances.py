"""What a grant allows at the head block, as its token or Permit2 tells it."""

import asyncio
from dataclasses import dataclass
from datetime import UTC, datetime

from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.abi import Function
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.wallet.approval_logs import Lead
from tick.chains.evm.wallet.known import permit2_of
from tick.domain.exposure import ApprovalKind

_PERMITTED = Function("allowance(address,address,address)", "uint160,uint48,uint48")
_OPERATES = Function("isApprovedForAll(address,address)", "bool")
_APPROVED = Function("getApproved(uint256)", "address")
# Some tokens count an unlimited allowance down, and UNI keeps it in 96 bits.
_UNLIMITED, _UNLIMITED_IN_96_BITS = 2**128, 2**96 - 1
_NEVER = 2**36


@dataclass(frozen=True)
class Terms:
    limit: int | None
    """None for no limit."""
    expires: datetime | None = None
    outer: int | None = None
    """For Permit2, what the token lets Permit2 itself take."""


async def read_terms(snapshot: Snapshot, wallet: str, lead: Lead) -> Terms | None:
    """None for a grant that is revoked, spent or expired."""
    view, token = snapshot.view, lead.token
    match lead.kind:
        case ApprovalKind.PERMIT2:
            return await _through_permit2(snapshot, wallet, lead)
        case ApprovalKind.COLLECTION:
            return Terms(None) if await view(token, _OPERATES, wallet, lead.spender) else None
        case ApprovalKind.NFT:
            parties = await asyncio.gather(
                view(token, erc20.OWNER_OF, lead.item), view(token, _APPROVED, lead.item)
            )
            return Terms(1) if tuple(parties) == (wallet, lead.spender) else None
        case _:
            allowed = await view(token, erc20.ALLOWANCE, wallet, lead.spender, multicall=True)
            return Terms(_limit(allowed)) if allowed else None


async def _through_permit2(snapshot: Snapshot, wallet: str, lead: Lead) -> Terms | None:
    permit2 = permit2_of(snapshot.chain)
    inner, outer = await asyncio.gather(
        snapshot.view(permit2, _PERMITTED, wallet, lead.token, lead.spender, multicall=True),
        snapshot.view(lead.token, erc20.ALLOWANCE, wallet, permit2),
    )
    allowed, expiry, _ = inner or (0, 0, 0)
    if not allowed or expiry <= snapshot.head.block.timestamp:
        return None
    expires = datetime.fromtimestamp(expiry, UTC) if expiry < _NEVER else None
    return Terms(_limit(allowed), expires, outer or 0)


def _limit(allowed: int) -> int | None:
    return None if allowed >= _UNLIMITED or allowed == _UNLIMITED_IN_96_BITS else allowed
