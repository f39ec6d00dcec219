"""`perp_account`: one address's positions and past performance on Hyperliquid."""

import re

from pydantic import Field

from tick.domain.errors import InputError
from tick.domain.figure import Figure, Subject
from tick.domain.perp import EXCHANGE
from tick.domain.perp_account import Fills
from tick.domain.result import ToolResult
from tick.domain.sentence import Sentence
from tick.domain.unread import Unread
from tick.pasted.addresses import one_address
from tick.tools.declaration import Arguments, Context, Tool
from tick.tools.markets.perp_account import (
    AccountFacts,
    account_figures,
    account_rows,
    read_account,
)
from tick.tools.markets.results import sentence_from, with_warning
from tick.tools.markets.rules.liquidation_check import LIQUIDATION, check_liquidation
from tick.tools.markets.rules.perp_check import check_market_data

_ACCOUNT_ADDRESS = re.compile(r"0x[0-9a-f]{40}")
_ROLES = {
    "agent": "This is an API wallet, which trades for another address and holds nothing itself.",
    "missing": "Hyperliquid has no account at this address.",
    "vault": "This address is a vault, which trades its depositors' money.",
    "subAccount": "This address is a sub-account of another.",
}
_METHOD = (
    "From Hyperliquid's info API, on every dex. Account value is the equity on the dexes or, in "
    "a unified or portfolio-margin account, the spot balances; never both. Each collateral token "
    "counts as a dollar. A liquidation price assumes that other prices stay still, and is empty "
    "where Hyperliquid gives none. Funding paid is negative where it was received. Return, "
    "drawdown and volatility cover the whole account, spot included, and are time-weighted, so "
    "deposits and withdrawals do not move them; they rest on Hyperliquid's samples, and a fall "
    "between two samples is not seen."
)


class AccountArguments(Arguments):
    address: str = Field(max_length=2_000, description="The address, or a link that holds it.")


async def perp_account(arguments: AccountArguments, context: Context) -> ToolResult:
    pasted = one_address(arguments.address)
    if not _ACCOUNT_ADDRESS.fullmatch(pasted.address):
        raise InputError("wrong_chain", "A Hyperliquid account has an EVM wallet's address.")
    facts = await read_account(context.sources, pasted.address, context.deadline)
    figures = account_figures(facts)
    gaps = _gaps(facts)
    checks = [
        check_liquidation(facts.holdings.positions, facts.holdings.unread),
        check_market_data(next(iter(gaps.values()), None)),
    ]
    result = ToolResult.build(
        TOOL.name,
        Subject(kind="wallet", chain=EXCHANGE, address=pasted.address),
        checks=checks,
        core=[LIQUIDATION.id],
        headline=with_warning(_headline(facts, figures), checks),
        notes=_notes(facts, gaps),
        figures=figures,
        data=await account_rows(facts),
        method=_METHOD,
    )
    # A stamp says whether a wallet is exposed to theft, which a risky trade does not show.
    return result.model_copy(update={"stamp": None})


def _gaps(facts: AccountFacts) -> dict[str, Unread]:
    parts = {
        "some positions": facts.holdings.unread,
        "margin mode": facts.unified,
        "spot balances": facts.spot,
        "past returns": facts.performance,
        "fills": facts.fills,
        "transfers": facts.transfers,
    }
    return {name: part for name, part in parts.items() if isinstance(part, Unread)}


def _headline(facts: AccountFacts, figures: dict[str, Figure]) -> Sentence:
    holdings = facts.holdings
    if unread := holdings.unread:
        why = f"{unread.cause}. {unread.remedy}"
        if not holdings.positions:
            return Sentence.of(f"This account's positions are unknown: {why}")
        count = Figure.count("Positions read", len(holdings.positions), holdings.dexes[0].source)
        template = f"Open positions read: {{positions_read}}. There may be more: {why}"
        return Sentence.of(template, positions_read=count)
    template = "This account has no open positions on Hyperliquid."
    if holdings.positions:
        noun = "position" if len(holdings.positions) == 1 else "positions"
        template = (
            f"This account has {{positions}} open {noun} on Hyperliquid, worth "
            "{position_value_usd}, with an unrealized profit of {unrealized_pnl_usd}."
        )
    if "account_value_usd" in figures:
        template += " Its value is {account_value_usd}."
    if "return" in figures:
        template += " Its return in a month is {return}, with a largest drawdown of {drawdown}."
    return sentence_from(template, figures)


def _notes(facts: AccountFacts, gaps: dict[str, Unread]) -> list[Sentence]:
    notes = [_ROLES[facts.role]] if facts.role in _ROLES else []
    if gaps and facts.holdings.dexes:
        notes.append(f"Not read: {', '.join(gaps)}.")
    if facts.unified is True:
        notes.append("Its spot balances are its collateral, so they are its value.")
    if not isinstance(facts.spot, Unread) and any(held.usd is None for held in facts.spot):
        notes.append("Some spot balances have no price and are left out of the totals.")
    if isinstance(facts.fills, Fills) and facts.fills.cut_off:
        notes.append("Hyperliquid lists only the latest fills, so their totals are cut off.")
    return [Sentence.of(note) for note in notes]


TOOL = Tool(
    name="perp_account",
    description=(
        "An address's account on Hyperliquid: open positions on every dex, leverage, distance to "
        "liquidation, funding paid, and its return, drawdown and volatility."
    ),
    arguments=AccountArguments,
    run=perp_account,
    example={"address": "0x31ca8395cf837de08b24da3f660e77761dfb974b"},
)
