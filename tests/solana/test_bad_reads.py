"""A node that fails, and bytes that make no sense: never a crash, never clear."""

import asyncio
import logging
import struct
from base64 import b64decode, b64encode
from random import Random

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.sandbox.solana import extensions as ext
from tests.solana.outcomes import READ, findings
from tests.support.environment import check_of
from tests.support.solana import Node, refusal, solana_sandbox, token_risk, without_clock
from tick.chains.solana.addresses import TOKEN_2022_PROGRAM, TOKEN_PROGRAMS
from tick.chains.solana.venues.catalog import VENUES
from tick.domain.errors import InputError
from tick.sandbox.solana.engine import new_address
from tick.sandbox.solana.instructions import Role
from tick.sandbox.solana.minting import create_mint

pytestmark = pytest.mark.anyio
ALL_UNKNOWN = dict.fromkeys(READ, "unknown")
BARE_MINT = (bytes(45) + b"\x01").ljust(165, b"\0") + b"\x01"


@pytest.fixture(autouse=True)
def no_read_crashes(caplog):
    """A crashed read is logged and becomes unknown, which would pass the tests below."""
    yield
    assert not [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]


def with_first_account(**fields):
    return lambda _, reply: reply["result"]["value"][0].update(fields)


def cut_between_extensions(_, reply):
    data = reply["result"]["value"][0]["data"]
    data[0] = b64encode(b64decode(data[0])[:166]).decode()


def without_clock_or_epoch(call, reply):
    return refusal(call) if call["method"] == "getEpochInfo" else without_clock(call, reply)


@pytest.mark.parametrize(
    "fault",
    [
        lambda call, _: refusal(call),
        lambda *_: httpx.Response(403),
        lambda *_: httpx.Response(429, headers={"retry-after": "60"}),
        lambda *_: httpx.Response(200, text="<html>"),
        lambda _, reply: reply.update(result=None),
        lambda _, reply: reply["result"].update(value=[]),
        with_first_account(data=["!!", "base64"]),
        with_first_account(data=["AAAA", "base58"]),
        with_first_account(data={"parsed": {}}),
        cut_between_extensions,
    ],
)
async def test_a_failing_node_gives_unknown(sandbox, dev, fault):
    coin = create_mint(sandbox, ext.permanent_delegate(dev))
    result = await token_risk(coin.address, Node(fault))
    assert (result.stamp, findings(result)) == ("NOT YET", ALL_UNKNOWN)


async def test_a_power_stays_a_finding_when_its_holder_cannot_be_read(sandbox, dev):
    coin = create_mint(sandbox, mint_authority=dev)
    node = Node(lambda call, _: refusal(call) if dev in call["params"][0] else None)
    result = await token_risk(coin.address, node)
    assert findings(result) == {"mint": "caution"}
    assert check_of(result, "mint").summary.startswith("An unidentified controller")


async def test_without_the_clock_only_what_needs_it_is_unknown(sandbox, dev):
    steady = create_mint(sandbox, ext.transfer_fee(1500))
    assert findings(await token_risk(steady.address, Node(without_clock_or_epoch))) == {
        "tax": "high"
    }

    changing = create_mint(sandbox, ext.transfer_fee(10, authority=dev))
    sandbox.send(changing.set_fee(20, ext.NO_CAP, dev))
    figures = (await token_risk(changing.address, Node(without_clock))).figures
    assert (figures["sell_tax"].value, figures["scheduled_tax"].value) == ("0.1", "0.2")

    result = await token_risk(changing.address, Node(without_clock_or_epoch))
    assert findings(result) == {"tax": "caution"}
    assert "sell_tax" not in result.figures
    assert "fee in force is unknown" in result.method

    sandbox.send(changing.set_authority(Role.TRANSFER_FEE, None, dev))
    result = await token_risk(changing.address, Node(without_clock_or_epoch))
    assert findings(result) == {"tax": "unknown"}
    assert "which of the token's fees applies" in check_of(result, "tax").summary


@pytest.mark.parametrize(
    "tail",
    [
        struct.pack("<HH31x", 12, 31),
        struct.pack("<HH33x", 12, 33),
        struct.pack("<HH8x", 12, 32),
        struct.pack("<HHB", 6, 1, 9),
        struct.pack("<HH106xH", 1, 108, 10_001),
        struct.pack("<HH32x", 12, 32) * 2,
        bytes(4) + struct.pack("<HH32x", 12, 32),
        b"\x0c",
    ],
)
async def test_a_corrupt_extension_clears_nothing(sandbox, tail):
    address = sandbox.plant(new_address(), TOKEN_2022_PROGRAM, BARE_MINT + tail)
    assert findings(await token_risk(address)) == ALL_UNKNOWN


def check_bytes(owner, data):
    """The result, or None where the bytes are refused as no token."""
    try:
        return asyncio.run(token_risk(solana_sandbox().plant(new_address(), owner, data)))
    except InputError as error:
        assert error.code in ("not_a_token", "several_tokens")  # noqa: PT017
        return None


def test_a_mint_cut_anywhere_inside_an_extension_clears_nothing(sandbox, dev):
    coin = create_mint(sandbox, ext.pausable(dev), ext.permanent_delegate(dev))
    data = sandbox.account(coin.address).data
    # Cut here, the bytes are a whole mint with fewer extensions.
    whole = {82, 166, 166 + 4 + 33}
    for length in set(range(len(data))) - whole:
        result = check_bytes(coin.program, data[:length])
        assert result is None or findings(result).keys() == set(READ), length


@settings(max_examples=120)
@given(st.data())
def test_arbitrary_accounts_never_crash_or_clear(data):
    venue = data.draw(st.sampled_from(VENUES))
    owner = data.draw(st.sampled_from([venue.program, *TOKEN_PROGRAMS]))
    size = data.draw(st.sampled_from([82, 165, 355, venue.size]) | st.integers(0, 1600))
    noise = Random(data.draw(st.integers())).randbytes(size)
    result = check_bytes(owner, (b"".join(venue.discriminators[:1]) + noise)[:size])
    assert result is None or findings(result) == ALL_UNKNOWN


SIZES = {1: 108, 3: 32, 6: 1, 9: 0, 10: 52, 12: 32, 14: 64, 18: 64, 19: 90, 25: 56, 26: 33, 99: 5}
ENTRIES = st.sampled_from(list(SIZES)).flatmap(
    lambda kind: st.binary(min_size=SIZES[kind], max_size=SIZES[kind]).map(
        lambda value: struct.pack("<HH", kind, len(value)) + value
    )
)


@settings(max_examples=150)
@given(st.lists(ENTRIES, min_size=1, max_size=5), st.data())
def test_arbitrary_extensions_never_crash_and_cut_off_ones_never_clear(entries, data):
    whole = BARE_MINT + b"".join(entries)
    check_bytes(TOKEN_2022_PROGRAM, whole)
    cut = data.draw(st.integers(1, len(entries[-1]) - 1))
    result = check_bytes(TOKEN_2022_PROGRAM, whole[:-cut])
    assert result is None or findings(result).keys() == set(READ)
