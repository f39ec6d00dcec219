"""`check_seller`: whether an x402 seller's customers are real."""

import asyncio

from tick.domain.check import Status
from tick.domain.figure import Figure, Subject
from tick.domain.result import Row, ToolResult
from tick.domain.sentence import Sentence
from tick.domain.stamp import SELLER_CORE, Stamp
from tick.tools.declaration import AddressArguments, Context, Tool
from tick.tools.shared.locate import titles
from tick.tools.wallet.locate import Wallet, locate_wallet
from tick.tools.x402.seller_report import METHOD, SellerReport
from tick.tools.x402.seller_trace import read_seller


async def _run(arguments: AddressArguments, context: Context) -> ToolResult:
    deadline = context.deadline
    where = await locate_wallet(context.chains, arguments.address, arguments.chain, deadline)

    async def report_on(wallet: Wallet) -> SellerReport:
        chain = wallet.chain
        return SellerReport(
            chain, await read_seller(context.chains, chain, wallet.address, deadline)
        )

    reports = list(await asyncio.gather(*map(report_on, where.wallets)))
    reports += [SellerReport(chain, why) for chain, why in where.unanswered]
    # A chain on which it is not paid says nothing about a seller.
    relevant = [report for report in reports if report.paid_screen or report.is_unknown] or reports
    worst = min(relevant, key=_worst_first)
    # NOT YET over several chains names none, so that it replaces no earlier verdict on one of them.
    names_chain = len(relevant) == 1 or worst.stamp is not Stamp.NOT_YET
    stamps: list[Row] = [{"chain": each.chain.name, "stamp": each.stamp} for each in relevant]
    return ToolResult.build(
        "check_seller",
        Subject(
            kind="seller",
            chain=worst.chain.name if names_chain else None,
            address=where.address,
            name=where.ens_name,
        ),
        checks=worst.checks,
        core=SELLER_CORE,
        headline=_headline(worst, relevant),
        notes=[*worst.notes, *_stamps_by_chain(relevant)],
        figures=worst.figures,
        data=worst.data | {"chains": stamps},
        method=METHOD,
    )


def _worst_first(report: SellerReport) -> tuple[int, ...]:
    """Sort by stamp and then least known first, so that one chain's result hides no other's gap."""
    decided = (check.status is not Status.UNKNOWN for check in report.checks)
    return list(Stamp).index(report.stamp), *decided, not report.paid_screen


def _headline(worst: SellerReport, relevant: list[SellerReport]) -> Sentence:
    own = worst.headline
    if len(relevant) == 1:
        return own
    chains = [r.chain for r in relevant if r is worst or (not r.paid_screen and r.headline == own)]
    figures = own.figures | {"chain": titles("Chain", chains)}
    return Sentence(template=f"On {{chain}}: {own.template}", figures=figures)


def _stamps_by_chain(relevant: list[SellerReport]) -> list[Sentence]:
    if len(relevant) == 1 or not any(report.paid_screen for report in relevant):
        return []
    each = "; ".join(f"{report.chain.title} {report.stamp}" for report in relevant)
    stamps = Figure.words("Stamp on each chain", each)
    return [Sentence.of("By chain: {chain_stamps}.", chain_stamps=stamps)]


TOOL = Tool(
    name="check_seller",
    description="Screens the address that an x402 seller is paid at: its payers and volume over "
    "the last day, and how much of that is its own money going round. Call it before paying a "
    "seller, or to learn whether its customers are real.",
    arguments=AddressArguments,
    run=_run,
    example={"address": "0x209693bc6afc0c5328ba36faf03c514ef312287c", "chain": "base"},
)
