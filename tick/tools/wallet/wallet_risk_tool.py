"""The `wallet_risk` tool: reads a wallet on each chain and runs the checks in `rules/`."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import Any

from tick.domain.check import Severity
from tick.domain.exposure import AddressList, Delegation
from tick.domain.result import ToolResult
from tick.domain.token import AddressKind
from tick.domain.unread import STILL_READING, Unread
from tick.sources.address_lists import AddressLists
from tick.tools.check_registry import rules_for
from tick.tools.declaration import AddressArguments, Context, Tool
from tick.tools.wallet.approvals import (
    ChainRisks,
    approval_figures,
    approval_notes,
    approval_rows,
    read_approvals,
)
from tick.tools.wallet.drain_and_poisoning import read_history_facts
from tick.tools.wallet.locate import Wallet, WalletLocations, locate_wallet
from tick.tools.wallet.result import ChainFindings, wallet_result
from tick.tools.wallet.rules.approvals_check import risks_of
from tick.tools.wallet.rules.delegation_check import DELEGATION
from tick.tools.wallet.rules.drain_check import DRAIN, DRAIN_ADVICE
from tick.tools.wallet.rules.facts import WalletFacts

# While some reads are slow, a partial result is published at most this often.
_PUBLISH_SECONDS = 1
_A_CONTRACT = Unread(
    "the address is a contract or a program's account, whose code and owners Tick does not read",
    "If it is a multisig, check its owners in its own app.",
)


async def _run(arguments: AddressArguments, context: Context) -> ToolResult:
    where = await locate_wallet(
        context.chains, arguments.address, arguments.chain, context.deadline
    )
    wallets = [(wallet, _empty_facts(wallet)) for wallet in where.wallets]
    async with asyncio.TaskGroup() as group:
        reads = (read for wallet, facts in wallets for read in _reads(wallet, facts, context))
        pending = set(map(group.create_task, reads))
        while pending:
            done, pending = await asyncio.wait(pending, timeout=_PUBLISH_SECONDS)
            if done and pending:
                context.publish(_result(where, wallets, complete=False))
    return _result(where, wallets, complete=True)


def _empty_facts(wallet: Wallet) -> WalletFacts:
    is_contract = wallet.kind is AddressKind.CONTRACT
    return WalletFacts(wallet.address, wallet.reader.supports_delegation or is_contract)


def _reads(wallet: Wallet, facts: WalletFacts, context: Context) -> list[Coroutine[Any, Any, None]]:
    """Return the reads that fill in `facts`. None of them raises, and each ends by the deadline."""
    chains, sources, deadline = context.chains, context.sources, context.deadline
    loaders = sources.client(AddressLists).loaders(wallet.chain)
    facts.lists = [STILL_READING] * len(loaders)

    async def approvals() -> None:
        facts.approvals = await read_approvals(chains, sources, wallet, deadline)

    async def delegation() -> None:
        facts.delegation = await deadline.read(_read_delegation(wallet))

    async def history() -> None:
        facts.history = await read_history_facts(chains, sources, wallet, deadline)

    async def address_list(index: int, load: Callable[[], Awaitable[AddressList]]) -> None:
        facts.lists[index] = await deadline.read(load())

    return [approvals(), delegation(), history(), *(address_list(*at) for at in enumerate(loaders))]


async def _read_delegation(wallet: Wallet) -> Delegation | Unread | None:
    if wallet.kind is AddressKind.CONTRACT:
        return _A_CONTRACT
    return None if wallet.kind is AddressKind.UNUSED else await wallet.probe.delegation()


def _result(
    where: WalletLocations, wallets: Sequence[tuple[Wallet, WalletFacts]], *, complete: bool
) -> ToolResult:
    rules = rules_for(TOOL.name, "wallet")
    found, ranked, needs_advice = [], [], False
    for wallet, facts in wallets:
        checks = {rule.kind.id: rule.run(facts) for rule in rules}
        used = wallet.kind is not AddressKind.UNUSED or facts.history.may_be_used
        found.append(ChainFindings(wallet, list(checks.values()), used=used))
        if not isinstance(facts.approvals, Unread):
            risks = risks_of(facts.approvals, facts.lists)
            ranked.append(ChainRisks(wallet, facts.approvals.scan, risks))
        # A drain finding carries the advice in its own sentence.
        is_swept = checks[DELEGATION.id].severity is Severity.HIGH
        needs_advice |= is_swept and not checks[DRAIN.id].is_warning
    core = [
        rule.kind
        for rule in rules
        if rule.core is True or any(rule.is_core(facts) for _, facts in wallets)
    ]
    return wallet_result(
        TOOL.name,
        where,
        found,
        core=core,
        notes=[*([DRAIN_ADVICE] if needs_advice else []), *approval_notes(ranked)],
        figures=approval_figures(ranked),
        data={"approvals": approval_rows(ranked)},
        method=" ".join(dict.fromkeys(wallet.reader.method for wallet, _ in wallets)),
        complete=complete,
    )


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
