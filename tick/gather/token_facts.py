"""Reads everything about one token at once, the sale first."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from tick.chains.reader import TokenProbe
from tick.domain.holders import Holders
from tick.domain.liquidity import Liquidity
from tick.domain.power import Powers
from tick.domain.sale import Sale
from tick.domain.tax import Tax
from tick.domain.token import Token
from tick.domain.unread import STILL_READING, Unread
from tick.gather.deadline import Deadline


@dataclass(frozen=True)
class TokenFacts:
    token: Token | Unread
    sale: Sale | Unread
    tax: Tax | Unread
    powers: Powers | Unread
    liquidity: Liquidity | Unread = STILL_READING
    holders: Holders | Unread = STILL_READING

    @classmethod
    def nothing(cls, unread: Unread) -> Self:
        return cls(unread, unread, unread, unread, unread, unread)


async def read_token(
    probe: TokenProbe, deadline: Deadline, on_early: Callable[[TokenFacts], None]
) -> TokenFacts:
    """`on_early` gets the sale, tax and powers if the slower reads are still running by then."""
    try:
        async with asyncio.TaskGroup() as reads:
            sale = reads.create_task(deadline.read(probe.sale()))
            token = reads.create_task(deadline.read(probe.token()))
            tax = reads.create_task(deadline.read(probe.tax()))
            powers = reads.create_task(deadline.read(probe.powers()))
            liquidity = reads.create_task(deadline.read(probe.liquidity()))
            holders = reads.create_task(deadline.read(probe.holders()))
            early = TokenFacts(await token, await sale, await tax, await powers)
            if not (liquidity.done() and holders.done()):
                on_early(early)
            return replace(early, liquidity=await liquidity, holders=await holders)
    finally:
        probe.close()
