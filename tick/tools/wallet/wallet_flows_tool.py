"""Where a wallet's money came from, and where it went."""

import asyncio
from collections.abc import Iterator, Sequence
from decimal import Decimal

from tick.domain.activity import PartyKind
from tick.domain.amounts import share
from tick.domain.figure import Figure
from tick.domain.history import Funding
from tick.domain.result import Row, ToolResult
from tick.domain.sentence import Sentence
from tick.domain.unread import Unread
from tick.tools.declaration import AddressArguments, Context, Tool
from tick.tools.wallet import coverage
from tick.tools.wallet.flows import LARGEST, Flows, read_flows
from tick.tools.wallet.locate import locate_wallet
from tick.tools.wallet.merge import ChainFindings, wallet_result
from tick.tools.wallet.rules.flows import Flow
from tick.tools.wallet.rules.misuse_levels import DAY, FRESH
from tick.tools.wallet.rules.window import moment

Side = list[tuple[Flows, Flow]]

_METHOD = (
    f"Sums the wallet's transfers by counterparty, without its trades, and lists the {LARGEST} "
    f"largest each way. A fresh wallet got its first money at most {FRESH // DAY} days before it "
    "dealt with this one. An exchange is one on Tick's list; a busy wallet deals with the public, "
    f"as an unlisted exchange does. {coverage.METHOD}"
)
_A_KIND = {
    PartyKind.EXCHANGE: "an exchange",
    PartyKind.BUSY: "a busy wallet, perhaps an exchange's",
    PartyKind.CONTRACT: "a contract",
    PartyKind.FRESH: "a fresh wallet",
}


async def _run(arguments: AddressArguments, context: Context) -> ToolResult:
    chains, sources, deadline = context.chains, context.sources, context.deadline
    where = await locate_wallet(chains, arguments.address, arguments.chain, deadline)
    reads = await asyncio.gather(*(read_flows(chains, sources, w, deadline) for w in where.wallets))
    where, found = coverage.answered(where, reads)
    ledgers = [each.ledger for each in found]
    source = coverage.source_of(ledgers)
    inward = _ranked([(each, flow) for each in found for flow in each.sources])
    outward = _ranked([(each, flow) for each in found for flow in each.destinations])
    figures = {
        "received_usd": Figure.usd("Received", _total(inward), source),
        "sent_usd": Figure.usd("Sent", _total(outward), source),
        "source_count": Figure.count("Sources", len(inward), source),
        "destination_count": Figure.count("Destinations", len(outward), source),
    }
    span = (
        "In the part of its history that was read"
        if coverage.is_partial(where, ledgers)
        else "In all"
    )
    headline = f"{span}, this wallet received {{received_usd}} and sent {{sent_usd}}, trades aside."
    rows = {"sources": _rows(inward), "destinations": _rows(outward)}
    return wallet_result(
        "wallet_flows",
        where,
        [ChainFindings(each.wallet) for each in ledgers],
        headline=Sentence(template=headline, figures=figures),
        notes=[
            *_on_largest("source", rows["sources"]),
            *_on_largest("destination", rows["destinations"]),
            *_on_funder(found),
            *_on_ages(found),
            *coverage.coverage_notes(ledgers),
        ],
        figures=figures if found else None,
        data=rows,
        method=_METHOD,
    )


def _ranked(side: Side) -> Side:
    return sorted(side, key=lambda pair: -pair[1].usd)


def _total(side: Side) -> Decimal:
    return sum((flow.usd for _, flow in side), Decimal(0))


def _rows(side: Side) -> list[Row]:
    rows: list[Row] = []
    total = _total(side)
    for flows, flow in side[:LARGEST]:
        chain, activity = flows.ledger.wallet.chain, flows.ledger.activity
        source, party = activity.source, flow.party
        kind = flows.kinds[party] if party else "mint, burn or unseen contract"
        exchange = flows.ledger.wallet.reader.exchange_name(party) if party else None
        rows.append(
            {
                "address": Figure.address("Counterparty", party, source) if party else None,
                "value_usd": Figure.usd("Value moved", flow.usd, source),
                "share": Figure.percent("Share of the flow", share(flow.usd, total), source),
                "kind": "unknown" if isinstance(kind, Unread) else str(kind),
                "exchange": Figure.words("Exchange", exchange) if exchange else None,
                "transfers": Figure.count("Transfers", flow.transfers, source),
                "last": moment("Last transfer", flow.last, activity),
                "chain": chain.name,
            }
        )
    return rows


def _on_largest(role: str, rows: Sequence[Row]) -> Iterator[Sentence]:
    for row in rows[:1]:
        labels = {
            "address": f"Largest {role}",
            "value_usd": f"Value of the largest {role}",
            "share": f"Share of the largest {role}",
            "exchange": f"Exchange of the largest {role}",
        }
        figures = {
            f"top_{role}_{key}": cell.model_copy(update={"label": label})
            for key, label in labels.items()
            if isinstance(cell := row[key], Figure)
        }
        slot = f"top_{role}_"
        who = f"{{{slot}address}}" if row["address"] else f"a {row['kind']}"
        if what := next((text for kind, text in _A_KIND.items() if kind == row["kind"]), None):
            who += f", {what}" + (f" ({{{slot}exchange}})" if row["exchange"] else "")
        template = f"The largest {role} is {who}: {{{slot}value_usd}} ({{{slot}share}})."
        yield Sentence(template=template, figures=figures)


def _on_funder(found: Sequence[Flows]) -> Iterator[Sentence]:
    funded = [(each.funding, each) for each in found if isinstance(each.funding, Funding)]
    if funded:
        first, flows = min(funded, key=lambda pair: pair[0].time)
        activity = flows.ledger.activity
        kind = PartyKind.EXCHANGE if first.funder_is_exchange else PartyKind.BUSY
        what = f", {_A_KIND[kind]}" if first.funder_is_busy else ""
        yield Sentence.of(
            f"It was first funded by {{first_funder}}{what}, on {{funded_at}} ({{funded_chain}}).",
            first_funder=Figure.address("First funder", first.funder, activity.source),
            funded_at=moment("First funded", first.time, activity),
            funded_chain=Figure.words("Chain first funded on", flows.ledger.wallet.chain.title),
        )
    elif why := next((each.funding for each in found if isinstance(each.funding, Unread)), None):
        yield Sentence.of(f"Its first funder is unknown: {why.cause}. {why.remedy}")


def _on_ages(found: Sequence[Flows]) -> Iterator[Sentence]:
    source = coverage.source_of([each.ledger for each in found])
    fresh = sum(kind is PartyKind.FRESH for each in found for kind in each.kinds.values())
    if fresh:
        count = Figure.count("Fresh wallets", fresh, source)
        yield Sentence.of("Fresh wallets among its largest counterparties: {fresh}.", fresh=count)
    if unread := sum(each.ages_unread for each in found):
        count = Figure.count("Wallets of unknown age", unread, source)
        yield Sentence.of("Counterparties whose age could not be read: {ageless}.", ageless=count)


TOOL = Tool(
    "wallet_flows",
    "Where a wallet's money came from and where it went: its largest sources and destinations, "
    "its first funder, and which are exchanges or fresh wallets. Call it for questions about a "
    "wallet's funding or counterparties.",
    AddressArguments,
    _run,
    example={"address": "vitalik.eth"},
)
