"""A token's name, symbol and decimals, with nothing else read."""

from contextlib import closing

from tick.chains.base import ChainReader
from tick.domain.token import Token


async def read_token(reader: ChainReader, address: str) -> Token:
    with closing(reader.probe(address)) as probe:
        return await probe.token()
