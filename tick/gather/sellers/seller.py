"""Reads a seller's payments, then follows its money forward. Going forward costs the same however
many payers there are, and finds both what funded them and what they got back."""

import asyncio
from collections.abc import Iterable
from dataclasses import replace

from tick.analysis.sellers.routes import total
from tick.analysis.sellers.screen import Screen
from tick.config.chain import Chain
from tick.domain.activity import PartyKind
from tick.domain.seller import Outflow, Trail
from tick.domain.unread import Unread
from tick.gather.deadline import Deadline
from tick.gather.sellers.dollars import Dollars, after_part, open_dollars
from tick.gather.wallets.parties import read_kinds
from tick.sources.hub import Sources

MOST_FOLLOWED = 100
_MOST_BUSY = 8


async def read_seller(
    chain: Chain, sources: Sources, seller: str, deadline: Deadline
) -> Screen | Unread:
    return await deadline.read(_screen(chain, sources, seller, deadline))


async def _screen(chain: Chain, sources: Sources, seller: str, deadline: Deadline) -> Screen:
    dollars = await open_dollars(chain, sources)
    sales = await dollars.sales(seller, after_part(deadline, 0.45))
    if not sales.payments:
        return Screen(Trail(seller, sales, {seller: Outflow(())}))
    payouts = await dollars.payouts(seller, after_part(deadline, 0.4))
    screen = await _with(dollars, Trail(seller, sales, {}), {seller: payouts})
    direct = screen.routes.direct
    if screen.linked == screen.volume or not direct:
        return screen

    payees = _largest(sorted(screen.routes.go_betweens, key=lambda payee: -total(direct[payee])))
    soon = Deadline.after(deadline.seconds_left * 0.3)
    read = await read_kinds(chain, sources, payees, soon)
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


async def _with(dollars: Dollars, trail: Trail, more: dict[str, Outflow]) -> Screen:
    outflows = {**trail.outflows, **more}
    payees = {move.recipient for outflow in outflows.values() for move in outflow.moves}
    exchanges = set(filter(dollars.is_exchange, payees))
    return await asyncio.to_thread(Screen, replace(trail, outflows=outflows, exchanges=exchanges))
