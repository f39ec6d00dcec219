"""Who holds a power, checked against who can really use it."""

import pytest

from tests.sandbox.solana.extensions import close_authority
from tests.sandbox.solana.wallets import create_multisig
from tests.solana.outcomes import findings, pay
from tests.support.environment import check_of
from tests.support.solana import token_risk
from tick.chains.solana.addresses import (
    INCINERATOR,
    SYSTEM_PROGRAM,
    TOKEN_2022_PROGRAM,
    TOKEN_PROGRAM,
    derive,
)
from tick.sandbox.solana.engine import TransactionFailedError, new_address
from tick.sandbox.solana.instructions import instruction
from tick.sandbox.solana.minting import create_mint

pytestmark = pytest.mark.anyio
DERIVED = derive(TOKEN_PROGRAM, b"any seed")


async def mint_check(sandbox, authority, *extensions):
    coin = create_mint(sandbox, *extensions, mint_authority=authority)
    return coin, check_of(await token_risk(coin.address), "mint")


def mints_alone(sandbox, coin, authority, signer):
    signers = [] if signer == authority else [signer]
    try:
        sandbox.send(coin.mint_to(sandbox.payer, 1, authority, signers))
    except TransactionFailedError:
        return False
    return True


async def test_a_key_is_a_plain_wallet_with_or_without_an_account(sandbox, dev):
    large = sandbox.plant(new_address(), TOKEN_PROGRAM, b"\x02" * 100_000)
    for authority in (dev, new_address(), large):
        coin, check = await mint_check(sandbox, authority)
        assert (check.severity, check.figures["mint_controller"].value) == ("high", authority)
        assert mints_alone(sandbox, coin, authority, authority)


async def test_a_derived_address_is_a_program(sandbox):
    _, check = await mint_check(sandbox, DERIVED)
    assert check.severity == "caution"
    assert check.summary.startswith("A program")


@pytest.mark.parametrize("nobody", [None, SYSTEM_PROGRAM, INCINERATOR])
async def test_a_power_that_nobody_holds_is_gone(sandbox, nobody):
    coin = create_mint(sandbox, mint_authority=nobody, freeze_authority=nobody)
    assert findings(await token_risk(coin.address)) == {}


async def test_a_freeze_authority_traps_a_holder(sandbox, dev, buyer):
    coin = create_mint(sandbox, freeze_authority=dev, holder=buyer)
    assert findings(await token_risk(coin.address)) == {"restrict": "high"}
    sandbox.send(coin.freeze(buyer, dev))
    with pytest.raises(TransactionFailedError, match="0x11"):
        pay(sandbox, coin, buyer, dev, 1)


@pytest.mark.parametrize(
    ("needed", "seats", "alone"),
    [(2, "abc", False), (1, "abc", True), (2, "aab", True), (3, "aab", False)],
)
async def test_a_multisig_that_one_key_can_operate_is_a_wallet(sandbox, needed, seats, alone):
    keys = {seat: new_address() for seat in seats}
    multisig = create_multisig(sandbox, needed, [keys[seat] for seat in seats])
    coin, check = await mint_check(sandbox, multisig)
    assert mints_alone(sandbox, coin, multisig, keys["a"]) == alone
    assert check.severity == ("high" if alone else "caution")
    assert check.figures["mint_controller"].value == (keys["a"] if alone else multisig)


async def test_a_multisig_is_judged_by_its_signers(sandbox, dev):
    cases = [(1, [DERIVED], "caution"), (1, [DERIVED, dev], "high"), (2, [dev, INCINERATOR], None)]
    for needed, signers, severity in cases:
        _, check = await mint_check(sandbox, create_multisig(sandbox, needed, signers))
        assert check.severity == severity


@pytest.mark.parametrize("multisig_program", [TOKEN_PROGRAM, TOKEN_2022_PROGRAM])
@pytest.mark.parametrize("extensions", [(), (close_authority(None),)])
async def test_either_token_program_honours_the_others_multisig(
    sandbox, multisig_program, extensions
):
    signers = [new_address(), new_address()]
    multisig = create_multisig(sandbox, 2, signers, multisig_program)
    coin, check = await mint_check(sandbox, multisig, *extensions)
    assert check.summary.startswith("A multisig")
    assert not mints_alone(sandbox, coin, multisig, multisig)
    sandbox.send(coin.mint_to(sandbox.payer, 1, multisig, signers))


async def test_a_multisigs_bytes_under_another_program_are_a_wallet(sandbox):
    real = create_multisig(sandbox, 2, [new_address(), new_address()])
    copy = sandbox.plant(new_address(), new_address(), sandbox.account(real).data)
    coin, check = await mint_check(sandbox, copy)
    assert check.severity == "high"
    assert mints_alone(sandbox, coin, copy, copy)


async def test_an_empty_multisig_is_anyones_to_claim(sandbox, buyer):
    empty = sandbox.plant(new_address(), TOKEN_PROGRAM, bytes(355))
    coin, check = await mint_check(sandbox, empty)
    assert check.summary == "Anyone can create more tokens."
    sandbox.send(instruction(TOKEN_PROGRAM, bytes([19, 1]), empty, buyer, write=[empty]))
    assert mints_alone(sandbox, coin, empty, buyer)
