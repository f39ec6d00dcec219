"""The grants that a wallet is logged to have made. Any token can log one, so each is a lead."""

import asyncio
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from tick.chains.evm.abi import Event
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.wallet.known import permit2_of
from tick.domain.exposure import GrantKind
from tick.domain.unread import Unread
from tick.sources.evm_logs import LogBudget, LogQuery, MinedLog, log_reader
from tick.sources.hub import Sources

_APPROVAL = Event("Approval(address indexed,address indexed,uint256)")
_NFT_APPROVAL = Event("Approval(address indexed,address indexed,uint256 indexed)")
_FOR_ALL = Event("ApprovalForAll(address indexed,address indexed,bool)")
_PERMIT2_EVENTS = (
    Event("Approval(address indexed,address indexed,address indexed,uint160,uint48)"),
    Event("Permit(address indexed,address indexed,address indexed,uint160,uint48,uint48)"),
)
_BUDGET = LogBudget(requests=30, seconds=4)


@dataclass(frozen=True)
class Lead:
    kind: GrantKind
    token: str
    spender: str
    item: int | None = None
    """The NFT's id, for a grant of a single one."""


@dataclass(frozen=True)
class Logged:
    leads: dict[Lead, MinedLog]
    """Each with the log that last raised it, the likeliest to be real first."""
    gap: Unread | None


async def read_leads(snapshot: Snapshot, sources: Sources, wallet: str) -> Logged:
    owner, permit2 = int(wallet, 16).to_bytes(32), permit2_of(snapshot.chain)
    # Providers allow far fewer blocks where a topic is a choice of several.
    queries = (
        LogQuery(None, [_APPROVAL.topic, owner]),
        LogQuery(None, [_FOR_ALL.topic, owner]),
        LogQuery(permit2, [None, owner]),
    )
    reader, blocks = log_reader(sources, snapshot.chain), range(snapshot.block + 1)
    scans = await asyncio.gather(*(reader.read(query, blocks, _BUDGET) for query in queries))
    logs = [log for scan in scans for log in scan.logs]
    raised = await asyncio.to_thread(_last_raised, logs, permit2)
    crowd = Counter(log.transaction for log in logs)
    per_token = Counter(lead.token for lead in raised)
    pinned = {token for token in per_token if snapshot.chain.pinned_asset(token)}

    def doubt(lead: Lead) -> tuple[bool, int, int]:
        """Spam comes many to a transaction or to a token, and must not crowd out the rest."""
        vouched = lead.kind is GrantKind.PERMIT2 or lead.token in pinned
        log = raised[lead]
        return not vouched, max(crowd[log.transaction], per_token[lead.token]), -log.block

    gap = next((scan.cause for scan in scans if scan.cause), None)
    return Logged({lead: raised[lead] for lead in sorted(raised, key=doubt)}, gap)


def _last_raised(logs: Iterable[MinedLog], permit2: str) -> dict[Lead, MinedLog]:
    """Some tokens also log each use of an allowance, in the spender's transaction."""
    amounts: dict[Lead, int] = {}
    raised: dict[Lead, MinedLog] = {}
    for log in logs:
        if not (granted := _granted(log, permit2)):
            continue
        lead, amount = granted
        if amount > amounts.get(lead, 0):
            raised[lead] = log
        elif not amount:
            raised.pop(lead, None)
        amounts[lead] = amount
    return raised


def _granted(log: MinedLog, permit2: str) -> tuple[Lead, int] | None:
    if log.address == permit2:
        fields = next(filter(None, (event.fields(log) for event in _PERMIT2_EVENTS)), None)
        return (Lead(GrantKind.PERMIT2, fields[1], fields[2]), fields[3]) if fields else None
    if fields := _APPROVAL.fields(log):
        return Lead(GrantKind.ALLOWANCE, log.address, fields[1]), fields[2]
    if fields := _NFT_APPROVAL.fields(log):
        return Lead(GrantKind.NFT, log.address, fields[1], fields[2]), int(fields[1], 16)
    if fields := _FOR_ALL.fields(log):
        return Lead(GrantKind.COLLECTION, log.address, fields[1]), fields[2]
    return None
