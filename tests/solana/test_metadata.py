from hashlib import sha256

import pytest

from tests.sandbox.solana.extensions import close_authority, metadata_pointer
from tests.solana.outcomes import findings
from tests.support.solana import Node, refusal, token_risk
from tick.chains.solana.addresses import METAPLEX_PROGRAM, key_bytes, metaplex_address
from tick.sandbox.solana.engine import new_address
from tick.sandbox.solana.instructions import text
from tick.sandbox.solana.minting import create_mint, plant_metaplex

pytestmark = pytest.mark.anyio


def plant_interface_metadata(sandbox, address, mint, symbol):
    value = bytes(32) + key_bytes(mint) + text("Name") + text(symbol) + text("") + bytes(4)
    tag = sha256(b"spl_token_metadata_interface:token_metadata").digest()[:8]
    sandbox.plant(address, new_address(), tag + len(value).to_bytes(4, "little") + value)


async def symbol_of(coin, node=None):
    result = await token_risk(coin.address, node)
    assert findings(result) == {}
    return result.subject.name


@pytest.mark.parametrize("extensions", [(), (close_authority(None),)])
async def test_names_in_either_standard(sandbox, extensions):
    coin = create_mint(sandbox, *extensions, names=("Café ☕", "CAFÉ"))
    figures = (await token_risk(coin.address)).figures
    assert (figures["name"].value, figures["symbol"].value) == ("Café ☕", "CAFÉ")


async def test_the_pointer_wins_over_metaplex_if_it_names_this_mint(sandbox):
    target = new_address()
    coin = create_mint(sandbox, metadata_pointer(target))
    plant_metaplex(sandbox, coin.address, "Old", "OLD")
    plant_interface_metadata(sandbox, target, coin.address, "POINTED")
    assert await symbol_of(coin) == "POINTED"
    failing = Node(lambda call, _: refusal(call) if call["params"][0] == [target] else None)
    assert await symbol_of(coin, failing) == "OLD"
    plant_interface_metadata(sandbox, target, new_address(), "STOLEN")
    assert await symbol_of(coin) == "OLD"


async def test_another_mints_name_cannot_be_borrowed(sandbox):
    embedded = create_mint(sandbox, close_authority(None), names=("Real", "REAL"))
    classic = create_mint(sandbox, names=("Real", "REAL"))
    for target in (embedded.address, metaplex_address(classic.address)):
        assert await symbol_of(create_mint(sandbox, metadata_pointer(target))) is None


async def test_bad_metadata_never_stops_a_check(sandbox):
    classic = create_mint(sandbox, names=("Name", "SYM"))
    address = metaplex_address(classic.address)
    whole = sandbox.account(address).data
    embedded = create_mint(sandbox, close_authority(None), names=("Name", "SYM"))
    overlong = sandbox.account(embedded.address).data.replace(text("Name"), b"\xff" * 8)
    sandbox.plant(embedded.address, embedded.program, overlong)
    assert await symbol_of(embedded) is None
    for data, symbol in [
        (whole[:70], None),
        (whole[:65] + b"\xff" * 600, None),
        (whole.replace(b"SYM", b"S\xffM"), "S\ufffdM"),
    ]:
        sandbox.plant(address, METAPLEX_PROGRAM, data)
        assert await symbol_of(classic) == symbol
