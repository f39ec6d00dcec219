"""What one request tells about an address: its account, its Metaplex metadata and the clock."""

from dataclasses import dataclass
from datetime import UTC, datetime

from construct import Int64sl, Int64ul, OneOf

from tick.chains.solana.addresses import CLOCK_SYSVAR, metaplex_address
from tick.chains.solana.layout import at_offsets, parse
from tick.chains.solana.rpc.client import Account, SolanaRpc
from tick.chains.solana.token_accounts import Mint, read_mint
from tick.domain.figure import Source

UPSTREAM = "solana rpc"
_CLOCK = at_offsets(epoch=(16, Int64ul), time=(32, OneOf(Int64sl, range(2**35))))


@dataclass(frozen=True)
class Snapshot:
    source: Source
    account: Account | None
    mint: Mint | None
    metaplex: Account | None
    epoch: int | None
    """None, like the source's time, where the node does not serve the clock."""


async def take_snapshot(rpc: SolanaRpc, address: str) -> Snapshot:
    metaplex = metaplex_address(address)
    accounts = await rpc.accounts([address, metaplex, CLOCK_SYSVAR])
    account, sysvar = accounts.found.get(address), accounts.found.get(CLOCK_SYSVAR)
    clock = parse(_CLOCK, sysvar.data if sysvar else b"")
    time = datetime.fromtimestamp(clock.time, UTC) if clock else None
    return Snapshot(
        Source(upstream=UPSTREAM, block=accounts.slot, time=time),
        account,
        read_mint(account) if account else None,
        accounts.found.get(metaplex),
        clock.epoch if clock else None,
    )
