"""Whatever bytes a Solana pool and the accounts that it names hold, it is priced or unread."""

import json
from base64 import b64encode

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.solana import solana_sources
from tick.chains.solana.addresses import TOKEN_PROGRAM, USDC, key_bytes
from tick.chains.solana.rpc.client import AccountInfo, SolanaRpc
from tick.chains.solana.venues.catalog import DECODED_VENUES, read_pools
from tick.chains.solana.venues.pump_curve import curve_address
from tick.chains.solana.venues.venue import TargetToken

pytestmark = pytest.mark.anyio
NUMBERS = (0, 0, 0, 0, 1, 2, 100, 10**4, 10**9, 10**15, 2**63, 2**64 - 1)
CONFIG = {"chains": {"solana": {"rpc_url": "http://127.0.0.1:1"}}}


def noise(dice, size):
    """Random bytes would never hold a zero, or the small count that lets a list be read."""
    numbers = dice.choices(NUMBERS[: dice.randint(5, len(NUMBERS))], k=size // 8 + 1)
    return bytearray(b"".join(number.to_bytes(8, "little") for number in numbers)[:size])


@pytest.mark.parametrize("venue", DECODED_VENUES, ids=lambda venue: venue.name)
@settings(max_examples=20)
@given(dice=st.randoms(use_true_random=True))
async def test_any_pool_is_priced_or_unread(venue, dice):
    data = noise(dice, venue.size)
    kind = next(iter(venue.discriminators), b"")
    data[: len(kind)] = kind
    for name in ("first_vault", "second_vault", "first_mint"):
        for at in venue.offsets(name):
            data[at : at + 32] = key_bytes(USDC) if name == "first_mint" else dice.randbytes(32)
    fields = venue.layout.parse(data)

    def account(key):
        owner, held = venue.program, noise(dice, dice.choice([0, 9, 4_096, 4_096, 4_096]))
        if key in (fields.get("first_vault"), fields.get("second_vault")):
            owner, held = TOKEN_PROGRAM, bytes(64) + noise(dice, 8) + bytes(36) + b"\1" + bytes(56)
        return {"owner": owner, "data": [b64encode(held).decode(), "base64"]}

    def respond(request):
        accounts = [*map(account, json.loads(request.content)["params"][0])]
        return httpx.Response(200, json={"result": {"context": {"slot": 1}, "value": accounts}})

    pool = AccountInfo.model_construct(owner=venue.program, data=bytes(data))
    subject = TargetToken(USDC, TOKEN_PROGRAM, dice.choice(NUMBERS), 1_800_000_000)
    async with solana_sources(CONFIG, httpx.MockTransport(respond)) as sources:
        found = await read_pools(sources.client(SolanaRpc), subject, {curve_address(USDC): pool})
    assert curve_address(USDC) in found.addresses
    for pool in found.pools:
        assert min(pool.price, pool.token.reserve, pool.quote.reserve) >= 0
        if pool.formula and (bought := pool.formula.buy(10**9)):
            assert 0 <= (bought[1].sell(bought[0]) or 0) <= 10**9
