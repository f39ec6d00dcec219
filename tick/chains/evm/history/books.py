"""The token's pools, as the places where their events are logged."""

import asyncio

from tick.chains.evm.history.launchpads import read_launch_record
from tick.chains.evm.history.pool_events import Book
from tick.chains.evm.look import Look
from tick.chains.evm.market import read_whole_market
from tick.chains.evm.venues.v4_pool import V4Pool
from tick.chains.evm.venues.venue import Pool
from tick.chains.shared_reads import once
from tick.domain.unread import UnreadableError
from tick.sources.evm_calls import ZERO_ADDRESS


@once
async def read_books(look: Look) -> list[Book]:
    market, record = await asyncio.gather(read_whole_market(look), read_launch_record(look))
    books = [_book(pool) for pool in (*market.pools, *market.traps) if not pool.is_curve]
    if record:
        # The first trades stay in the curve's logs after the token has left it.
        coin = look.chain.wrapped_native or ZERO_ADDRESS
        quote = coin if record.currency == ZERO_ADDRESS else record.currency
        return [*books, Book(record.curve, quote, token_is_first=True)]
    if market.unread and not market.pools:
        # Its trades would pass for plain transfers.
        raise UnreadableError(market.unread.cause, market.unread.remedy)
    return books


def _book(pool: Pool) -> Book:
    if isinstance(pool, V4Pool):
        return Book(pool.address, pool.quote, pool.key.currency0 == pool.token, pool.key.id)
    return Book(pool.address, pool.quote, pool.token < pool.quote)
