"""The verdict on a wallet."""

import asyncio
from collections.abc import Sequence

from tick.domain.check import Check, Severity
from tick.domain.result import ToolResult
from tick.domain.token import AddressKind
from tick.domain.unread import Unread
from tick.tools.declaration import AddressArguments, Context, Tool
from tick.tools.wallet.approval_report import (
    ChainRisks,
    approval_figures,
    approval_notes,
    approval_rows,
)
from tick.tools.wallet.exposure import Exposure
from tick.tools.wallet.locate import WalletLocations, locate_wallet
from tick.tools.wallet.merge import ChainFindings, wallet_result
from tick.tools.wallet.rules.approval_risk import risks_of
from tick.tools.wallet.rules.approvals_check import APPROVALS, check_approvals
from tick.tools.wallet.rules.delegation_check import DELEGATION, NOT_ON_SOLANA, check_delegation
from tick.tools.wallet.rules.drain_advice import DRAIN_ADVICE
from tick.tools.wallet.rules.drain_check import DRAIN, check_drain
from tick.tools.wallet.rules.poisoning_check import POISONING, check_poisoning
from tick.tools.wallet.rules.sanctions_check import SANCTIONS, check_sanctions

_LAG_SECONDS = 1
_CORE = (DELEGATION, DRAIN, SANCTIONS, APPROVALS, POISONING)


async def _run(arguments: AddressArguments, context: Context) -> ToolResult:
    chains, sources, deadline = context.chains, context.sources, context.deadline
    where = await locate_wallet(chains, arguments.address, arguments.chain, deadline)
    exposures = [Exposure(wallet) for wallet in where.wallets]
    async with asyncio.TaskGroup() as group:
        reads = (read for each in exposures for read in each.reads(chains, sources, deadline))
        pending = set(map(group.create_task, reads))
        while pending:
            landed, pending = await asyncio.wait(pending, timeout=_LAG_SECONDS)
            if landed and pending:
                context.publish(_result(where, exposures, complete=False))
    return _result(where, exposures, complete=True)


def _result(where: WalletLocations, exposures: Sequence[Exposure], *, complete: bool) -> ToolResult:
    found, ranked, is_swept = [], [], False
    for each in exposures:
        if isinstance(each.approvals, Unread):
            approvals = APPROVALS.unknown(each.approvals)
        else:
            risks = risks_of(each.approvals, each.lists)
            ranked.append(ChainRisks(each.wallet, each.approvals.grants, risks))
            approvals = check_approvals(each.approvals.grants, risks)
        delegation, drain = _delegation(each), check_drain(each.misuse.drain)
        is_swept |= delegation.severity is Severity.HIGH and not drain.is_warning
        sanctions = check_sanctions(each.wallet.address, each.lists)
        checks = [delegation, drain, sanctions, approvals, check_poisoning(each.misuse.poisoning)]
        used = each.wallet.kind is not AddressKind.UNUSED or each.misuse.used
        found.append(ChainFindings(each.wallet, checks, used=used))
    return wallet_result(
        TOOL.name,
        where,
        found,
        core=_CORE,
        notes=[*([DRAIN_ADVICE] if is_swept else []), *approval_notes(ranked)],
        figures=approval_figures(ranked),
        data={"approvals": approval_rows(ranked)},
        method=" ".join({each.wallet.reader.method for each in exposures}),
        complete=complete,
    )


def _delegation(exposure: Exposure) -> Check:
    wallet = exposure.wallet
    if not wallet.reader.supports_delegation and wallet.kind is not AddressKind.CONTRACT:
        return NOT_ON_SOLANA
    return check_delegation(exposure.delegation, exposure.lists)


TOOL = Tool(
    name="wallet_risk",
    description=(
        "Checks whether a wallet is exposed: live approvals ranked by dollars at risk, with where "
        "to revoke them, EIP-7702 delegation, address poisoning, signs of a drain, and sanction "
        "and scam lists. Takes a wallet's address or an ENS name."
    ),
    arguments=AddressArguments,
    run=_run,
    example={"address": "vitalik.eth"},
)
