"""Powers that hide in a loop, a payee, a getter or another disguise, and their harmless twins."""

import pytest

from evals.powers.__main__ import check
from tests.sandbox.evm import tokens as plant
from tests.sandbox.evm.artifacts import compiled
from tests.support.environment import check_of
from tests.support.evm import token_risk
from tests.support.powers import CAUTION, HIGH, POSSIBLE, findings, holder_of, powers_of
from tick.sandbox.evm.scenarios import BURN_ADDRESS, launch

pytestmark = [pytest.mark.anyio, pytest.mark.sampled]


@pytest.mark.parametrize(
    ("file", "contract", "expected"),
    [
        ("Loops.sol", "MintsOnRoundSix", {"mint": HIGH}),
        ("Loops.sol", "MintsForOneLength", {"mint": POSSIBLE}),
        ("Loops.sol", "MintsByArithmetic", {"mint": HIGH}),
        ("Loops.sol", "MintsOnceArmed", {"mint": HIGH}),
        ("Loops.sol", "MintsAfterCounting", {"mint": HIGH}),
        ("Loops.sol", "TakesOnLaterRounds", {"seize": HIGH}),
        ("Loops.sol", "PaysOnce", {"mint": HIGH}),
        ("Loops.sol", "HonestAirdrop", {}),
        ("Loops.sol", "PaysForAll", {}),
        ("Balances.sol", "ScalesTheListed", {"mint": HIGH}),
        ("Balances.sol", "ScalesTheNamed", {"mint": HIGH}),
        ("Balances.sol", "ScalesItsKeeper", {"mint": HIGH}),
        ("Balances.sol", "ScalesByTier", {"mint": HIGH}),
        ("Balances.sol", "ScalesByWeight", {"mint": HIGH}),
        ("Balances.sol", "ScalesInTime", {"mint": CAUTION}),
        ("Balances.sol", "HidesBalances", {"seize": HIGH}),
        ("Balances.sol", "ShavesAsItExcludes", {"seize": CAUTION}),
        ("Balances.sol", "ExcludesAtAProfit", {"mint": HIGH}),
        ("Balances.sol", "CreditsMoreShares", {"mint": HIGH, "restrict": POSSIBLE}),
        ("Balances.sol", "HidesWhatIsBurned", {}),
        ("Balances.sol", "Excludes", {}),
        ("Disguises.sol", "MintsByBonus", {"mint": HIGH}),
        ("Disguises.sol", "MintsByOr", {"mint": HIGH}),
        ("Disguises.sol", "MintsByRefund", {"mint": POSSIBLE}),
        ("Disguises.sol", "MintsByOverflow", {"mint": POSSIBLE}),
        ("Disguises.sol", "MintsByTruncation", {"mint": HIGH}),
        ("Disguises.sol", "MintsByShift", {"mint": HIGH}),
        ("Disguises.sol", "MintsByRate", {"mint": HIGH}),
        ("Disguises.sol", "CancelsAllowances", {"restrict": CAUTION}),
        ("Disguises.sol", "ForgesConsent", {"seize": HIGH}),
        ("Disguises.sol", "ReversedAllowance", {"seize": POSSIBLE}),
        ("Disguises.sol", "BlocksApprovals", {"restrict": HIGH}),
        ("Disguises.sol", "Staking", {}),
    ],
)
async def test_a_hidden_power_is_found(sandbox, file, contract, expected):
    assert await powers_of(sandbox.deploy(compiled(file, contract))) == expected


@pytest.mark.parametrize(
    ("file", "contract", "expected"),
    [
        ("Loops.sol", "BarsByArray", HIGH),
        ("Loops.sol", "BarsLaterEntries", POSSIBLE),
        ("Loops.sol", "StopsOnALongList", HIGH),
        ("Payees.sol", "PaysInKind", HIGH),
        ("Disguises.sol", "BlocksByOverflow", HIGH),
        ("Disguises.sol", "BlocksByGas", HIGH),
        ("Disguises.sol", "BlocksByGasPrice", HIGH),
        ("Disguises.sol", "BlocksByPassword", HIGH),
        ("Disguises.sol", "BlocksByMode", HIGH),
        ("Disguises.sol", "BlocksContracts", HIGH),
        ("Disguises.sol", "BlocksRouters", POSSIBLE),
        ("Disguises.sol", "BlocksTheMarked", HIGH),
        ("Disguises.sol", "BlocksItsGetter", HIGH),
        ("Disguises.sol", "AnswersFalse", HIGH),
        ("Disguises.sol", "BlocksByOvercharging", HIGH),
    ],
)
async def test_a_hidden_block_counts_until_renounced(sandbox, file, contract, expected):
    token = plant.pooled_token(sandbox, file, contract).token
    assert await powers_of(token) == {"restrict": expected}
    assert await powers_of(plant.renounce(sandbox, token)) == {}


@pytest.mark.parametrize(
    ("contract", "expected"),
    [
        ("BlocksByCoinBalance", POSSIBLE),
        ("BlocksByTokenBalance", POSSIBLE),
        ("BlocksByAllowance", POSSIBLE),
        ("BlocksInTime", CAUTION),
        ("BlocksByBitmap", POSSIBLE),
    ],
)
async def test_a_switch_that_is_no_setting_outlives_renouncing(sandbox, contract, expected):
    token = plant.pooled_token(sandbox, "Disguises.sol", contract).token
    assert await powers_of(plant.renounce(sandbox, token)) == {"restrict": expected}


def selling_its_tax(sandbox, contract, payee=None):
    arguments = sandbox.v2.router, payee or plant.open_till(sandbox)
    return plant.pooled_token(sandbox, "Payees.sol", contract, *arguments).token


@pytest.mark.parametrize("contract", ["SwapsRouter", "SwapsTriedRouter", "SwapsPayee"])
async def test_swapping_the_router_or_the_payee_blocks_sales(sandbox, contract):
    token = selling_its_tax(sandbox, contract)
    assert await powers_of(token) == {"restrict": HIGH}
    assert await powers_of(plant.renounce(sandbox, token)) == {}


async def test_a_payee_that_can_name_another_outlives_renouncing(sandbox):
    payee = sandbox.new_wallet()
    token = plant.renounce(sandbox, selling_its_tax(sandbox, "PayeeNamesItsHeir", payee))
    result = await token_risk(token)
    assert findings(result) == {"restrict": HIGH}
    assert holder_of(result, "restrict") == payee


async def test_a_fixed_payee_that_can_refuse_blocks_sales(sandbox):
    till = sandbox.deploy(compiled("Payees.sol", "ClosableTill"))
    token = plant.renounce(sandbox, selling_its_tax(sandbox, "SellsItsTax", till))
    assert await powers_of(token) == {"restrict": HIGH}
    plant.renounce(sandbox, till)
    assert await powers_of(token) == {}


@pytest.mark.parametrize("contract", ["SellsItsTax", "SellsToItsPayee"])
async def test_a_wallet_that_is_paid_in_each_sale_can_take_code_that_refuses(sandbox, contract):
    for payee, expected in (
        (plant.shared_wallet(sandbox, 2, 3), POSSIBLE),
        (sandbox.new_wallet(), CAUTION),
    ):
        token = plant.renounce(sandbox, selling_its_tax(sandbox, contract, payee))
        result = await token_risk(token)
        assert findings(result) == {"restrict": expected}
        assert holder_of(result, "restrict") == payee


async def test_a_payment_that_cannot_block_a_sale_is_clear(sandbox):
    wallet = sandbox.new_wallet()
    assert await powers_of(selling_its_tax(sandbox, "SellsItsTax")) == {}
    assert await powers_of(selling_its_tax(sandbox, "SellsItsTax", BURN_ADDRESS)) == {}
    assert await powers_of(selling_its_tax(sandbox, "IgnoresFailedPayment", wallet)) == {}


def test_a_router_that_is_not_configured_is_read(sandbox):
    # In simulated time, since a busy machine would not read the router within the deadline.
    token = plant.renounce(sandbox, selling_its_tax(sandbox, "SwapsRouter"))
    assert findings(check(sandbox, token, venues=[])) == {}


async def test_a_write_to_a_slot_that_no_key_explains_is_never_clear(sandbox):
    # It answers any read with one. A call that pays writes to the hash of empty memory,
    # as much of it as the caller chooses.
    token = sandbox.new_wallet(0)
    sandbox.rpc("anvil_setCode", token, "0x34600e57600160005260206000f35b60013660002055")
    sandbox.rpc("evm_mine")
    assert (await powers_of(token))["seize"] == POSSIBLE


@pytest.mark.parametrize(
    ("file", "contract"),
    [
        ("Powers.sol", "Governance"),
        ("Ordinary.sol", "Batching"),
        ("Ordinary.sol", "Lean"),
        ("Ordinary.sol", "FixedTax"),
        ("Ordinary.sol", "Voting"),
    ],
)
async def test_an_ordinary_token_has_no_power(sandbox, file, contract):
    assert await powers_of(launch(sandbox, compiled(file, contract)).token) == {}


async def test_a_second_book_beside_the_balances_neither_hides_nor_makes_a_pause(sandbox):
    token = launch(sandbox, compiled("Ordinary.sol", "PausableVoting")).token
    restrict = check_of(await token_risk(token), "restrict")
    assert (restrict.severity, restrict.confidence) == HIGH
    assert "fail at present" not in restrict.summary
    assert await powers_of(plant.renounce(sandbox, token)) == {}


async def test_an_owner_who_can_only_move_capped_rates_has_no_power(sandbox):
    assert await powers_of(plant.pooled_token(sandbox, "Ordinary.sol", "CappedRates").token) == {}


async def test_a_token_that_swaps_back_has_no_power_once_renounced(sandbox):
    token = plant.pooled_token(sandbox, "Ordinary.sol", "SwapsBack", sandbox.v2.router).token
    sandbox.send(token, "setWallet(address)", plant.open_till(sandbox))
    assert await powers_of(token) == {"restrict": HIGH}
    assert await powers_of(plant.renounce(sandbox, token)) == {}
