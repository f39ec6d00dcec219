"""The token's pools, as the places where their events are logged."""

from tick.chains.evm.history.pool_events import Book
from tick.chains.evm.look import Look
from tick.chains.evm.market import read_market
from tick.chains.shared_reads import once


@once
async def read_books(look: Look) -> list[Book]:
    pools = (await read_market(look)).pools
    return [Book(pool.address, pool.quote, pool.token < pool.quote) for pool in pools]
