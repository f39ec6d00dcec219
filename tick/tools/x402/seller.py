"""Reads a seller's payments, then follows its money forward and its payers' back. Going forward
costs the same however many payers there are, and finds what funded them and what they got back."""

import asyncio
from collections.abc import Iterable
from dataclasses import replace

from tick.chains.registry import Chains
from tick.config.chain import Chain
from tick.domain.activity import PartyKind
from tick.domain.seller import Statement, Trail
from tick.domain.unread import Unread
from tick.sources.base import Sources
from tick.sources.deadline import Deadline
from tick.tools.wallet.parties import read_kinds
from tick.tools.x402.funders import PayerTrace
from tick.tools.x402.payments import Dollars, after_part, open_dollars
from tick.tools.x402.rules.levels import FEWEST_PAYERS
from tick.tools.x402.rules.routes import total
from tick.tools.x402.rules.screen import Screen

MOST_FOLLOWED = 100
_MOST_BUSY = 8
# Enough for most sellers to pass, and for each row that is shown.
_FIRST_TRACED = 25


async def read_seller(
    chain: Chain, sources: Sources, seller: str, deadline: Deadline
) -> Screen | Unread:
    return await deadline.read(_screen(chain, sources, seller, deadline))


async def _screen(chain: Chain, sources: Sources, seller: str, deadline: Deadline) -> Screen:
    dollars = await open_dollars(chain, sources)
    sales = await dollars.sales(seller, after_part(deadline, 0.45))
    if not sales.payments:
        return Screen(Trail(seller, sales, {seller: Statement(())}))
    screen = await _forward(chain, sources, dollars, Trail(seller, sales, {}), deadline)
    trace = PayerTrace(chain, sources, dollars, screen.trail)
    for most in (_FIRST_TRACED, MOST_FOLLOWED):
        paid = {payer.address: payer.paid for payer in screen.independent[:most]}
        if screen.surely_independent < FEWEST_PAYERS and paid.keys() & screen.untraced:
            await trace.trace(paid, Deadline.after(deadline.seconds_left * 0.9))
            screen = await asyncio.to_thread(Screen, replace(screen.trail, funders=trace.funders))
    return screen


async def _forward(
    chain: Chain, sources: Sources, dollars: Dollars, trail: Trail, deadline: Deadline
) -> Screen:
    payouts = await dollars.payouts(trail.seller, after_part(deadline, 0.4))
    screen = await _with(dollars, trail, {trail.seller: payouts})
    direct = screen.routes.direct
    if screen.linked == screen.volume or not direct:
        return screen

    payees = _largest(sorted(screen.routes.go_betweens, key=lambda payee: -total(direct[payee])))
    soon = Deadline.after(deadline.seconds_left * 0.3)
    read = await read_kinds(sources.client(Chains).wallets(chain), payees, soon)
    kinds = {payee: kind for payee, kind in read.items() if isinstance(kind, PartyKind)}
    busy = [payee for payee, kind in kinds.items() if kind.is_service][:_MOST_BUSY]
    quiet = [payee for payee in payees if payee not in busy]
    onward = await dollars.outflows(quiet, busy, after_part(deadline, 0.65))
    screen = await _with(dollars, replace(screen.trail, kinds=kinds), onward)

    if unsure := _largest(p.address for p in screen.payers if p.unsure and p.address not in onward):
        earlier = await dollars.outflows(unsure, [], after_part(deadline, 0.6))
        return await _with(dollars, screen.trail, earlier)
    return screen


def _largest(wallets: Iterable[str]) -> list[str]:
    return list(wallets)[:MOST_FOLLOWED]


async def _with(dollars: Dollars, trail: Trail, more: dict[str, Statement]) -> Screen:
    outflows = {**trail.outflows, **more}
    payees = {move.recipient for outflow in outflows.values() for move in outflow.moves}
    exchanges = set(filter(dollars.is_exchange, payees))
    return await asyncio.to_thread(Screen, replace(trail, outflows=outflows, exchanges=exchanges))
