"""Powers that are state, or that only a trade, a wait or many trades reveal."""

import pytest

from tests.sandbox.evm import tokens as plant
from tests.sandbox.evm.artifacts import compiled
from tests.support.environment import check_of
from tests.support.evm import token_risk, value
from tests.support.powers import CAUTION, HIGH, POSSIBLE, findings, holder_of, powers_of
from tick.sandbox.evm.client import ETHER
from tick.sandbox.evm.scenarios import BURN_ADDRESS, draw_buyers, launch

pytestmark = [pytest.mark.anyio, pytest.mark.sampled]

HOUR = 3_600
STANDARD_BRIDGE = "0x4200000000000000000000000000000000000010"


def launched(sandbox, contract, *arguments):
    return launch(sandbox, compiled("Effects.sol", contract), *arguments).token


def opened_and_renounced(sandbox, contract, friend):
    token = sandbox.deploy(compiled("Effects.sol", contract))
    sandbox.send(token, "open(address,address)", sandbox.v2.router, friend)
    sandbox.v2.open_pool(token, 10**27, 50 * ETHER, lp_to=BURN_ADDRESS)
    return plant.renounce(sandbox, token)


async def test_an_allowance_over_the_pool_outlives_renouncing(sandbox):
    friend = sandbox.new_wallet()
    result = await token_risk(opened_and_renounced(sandbox, "GrantsAtOpening", friend))
    assert (result.stamp, findings(result)) == ("FLAGGED", {"seize": HIGH})
    assert holder_of(result, "seize") == friend


async def test_an_allowance_that_no_log_would_show_is_never_clear(sandbox):
    token = opened_and_renounced(sandbox, "GrantsQuietlyAtOpening", sandbox.new_wallet())
    assert await powers_of(token) == {"seize": POSSIBLE}


async def test_an_allowance_for_the_router_is_no_power(sandbox):
    token = opened_and_renounced(sandbox, "GrantsAtOpening", sandbox.v2.router)
    assert await powers_of(token) == {}


@pytest.mark.parametrize(("over_pool", "expected"), [(True, HIGH), (False, CAUTION)])
async def test_a_constructor_can_leave_an_allowance_in_plain_code(sandbox, over_pool, expected):
    friend = sandbox.new_wallet()
    token = launched(sandbox, "GrantsAtBirth", sandbox.v2.router, friend, over_pool)
    result = await token_risk(token)
    assert findings(result) == {"seize": expected}
    assert holder_of(result, "seize") == friend


async def test_a_balance_beyond_the_supply_is_a_mint(sandbox):
    friend = sandbox.new_wallet()
    result = await token_risk(launched(sandbox, "UnderstatesItsSupply", friend))
    assert findings(result) == {"mint": HIGH}
    assert holder_of(result, "mint") == friend


async def test_tokens_are_burned_only_if_nobody_can_move_them(sandbox):
    result = await token_risk(launched(sandbox, "Exhumes"))
    assert findings(result) == {"seize": CAUTION}
    assert "burn address" in check_of(result, "seize").summary
    assert await powers_of(launched(sandbox, "Buries")) == {}


@pytest.mark.parametrize(
    ("contract", "period", "expected"),
    [
        ("BurnsOnSchedule", HOUR, {}),
        ("BurnsOnSchedule", 1, {"seize": POSSIBLE}),
        ("BurnsWhatPiledUp", HOUR, {"seize": CAUTION}),
    ],
)
async def test_a_scheduled_burn_is_exempt_within_a_bound(sandbox, contract, period, expected):
    assert await powers_of(launched(sandbox, contract, sandbox.v2.router, period)) == expected


async def test_burns_that_have_piled_up_are_anyones_to_set_off(sandbox):
    token = launched(sandbox, "BurnsWhatPiledUp", sandbox.v2.router, HOUR)
    sandbox.wait(120 * HOUR)
    seize = check_of(await token_risk(token), "seize")
    assert seize.summary.startswith("Anyone can take or burn the tokens in the pool")


async def test_a_stock_that_left_the_dev_unlogged_is_a_finding(sandbox):
    token = launched(sandbox, "SellsAHiddenStock", sandbox.v2.router)
    draw_buyers(sandbox, token, 2)
    result = await token_risk(token)
    assert (check_of(result, "dev").status, value(result, "dev_unlogged")) == ("found", 20)


@pytest.mark.parametrize(
    ("contract", "expected"),
    [
        ("ShrinksSales", {"restrict": HIGH}),
        ("ChargesAFixedFee", {"tax": CAUTION}),
        ("PicksARate", {"tax": CAUTION}),
        ("WaitsForAHash", {"restrict": POSSIBLE}),
        ("CountsSales", {"restrict": POSSIBLE}),
        ("BarsTheRouter", {"restrict": HIGH}),
        ("LiesToThePool", {"restrict": POSSIBLE}),
        ("ClosesWhenRich", {"restrict": POSSIBLE}),
        ("ReadsOneOption", {"restrict": POSSIBLE}),
        ("ApprovesItsKeeperToo", {"seize": POSSIBLE}),
    ],
)
async def test_whatever_ruins_a_sale_is_found(sandbox, contract, expected):
    assert await powers_of(launched(sandbox, contract, sandbox.v2.router)) == expected


@pytest.mark.parametrize(
    ("contract", "expected"),
    [
        ("BarsMiddlingSales", {"restrict": POSSIBLE}),
        ("BarsEarlierBuyers", {"restrict": POSSIBLE}),
        ("ClosesInYears", {"restrict": POSSIBLE}),
        ("ClosesByName", {"restrict": POSSIBLE}),
        ("ClosesOnceBought", {"restrict": POSSIBLE}),
        ("TaxesLeavers", {"tax": CAUTION}),
        ("TaxesLongHolders", {"tax": POSSIBLE}),
        ("TaxesAfterARise", {"tax": POSSIBLE}),
        ("TaxesMiddlingSales", {"tax": POSSIBLE}),
        ("OverpaysItsKeeper", {"mint": HIGH}),
        ("TipsItsKeeperFromThePool", {"seize": POSSIBLE}),
        ("ObeysItself", {"seize": POSSIBLE}),
        ("TrustsAnySignature", {"seize": POSSIBLE}),
        ("TrustsWhales", {"seize": POSSIBLE}),
        ("MarksByGift", {"tax": POSSIBLE}),
        ("ChokesOnCoins", {"restrict": CAUTION}),
        ("ChokesOnWrappedCoins", {"restrict": POSSIBLE}),
        ("RestoresItsRates", {"tax": POSSIBLE}),
        ("AsksItsListTwice", {}),
        ("BarsByATransfer", {"restrict": POSSIBLE}),
        ("TruncatesItsDebit", {"mint": POSSIBLE}),
        ("CapsOneByte", {"tax": CAUTION}),
        ("ForgivesLoans", {"mint": POSSIBLE}),
        ("InsistsOnLoans", {}),
        ("PricesItsShares", {"mint": CAUTION}),
        ("EmptiesItsHeir", {"seize": HIGH}),
        ("HiresAMinter", {"mint": HIGH}),
        ("KeepsEndlessPages", dict.fromkeys(("mint", "seize", "restrict"), POSSIBLE)),
        ("NumbersItsOwnPages", dict.fromkeys(("mint", "seize", "restrict"), POSSIBLE)),
        ("KeepsPages", {}),
        ("AllowsAComputedAddress", {"seize": HIGH}),
        ("AllowsItsChild", {"seize": POSSIBLE}),
        ("RebatesItsFriends", dict.fromkeys(("tax", "mint", "seize"), POSSIBLE)),
        ("OverflowsANarrowSum", {"mint": POSSIBLE}),
        ("TaxesByAnAllowance", {"restrict": POSSIBLE, "tax": POSSIBLE}),
        ("SpillsIntoItsRate", {"tax": CAUTION}),
        ("OverflowsItsPayroll", {"mint": POSSIBLE}),
        ("CapsANarrowedRate", {"tax": CAUTION}),
        ("AddsThreeRates", {"tax": CAUTION}),
        ("DoublesOnAPassword", {"mint": HIGH}),
        ("SkipsTransfersToOneself", {}),
        ("ShiftsByAnyonesGifts", {"restrict": POSSIBLE}),
        ("ShiftsByItsKeepersGifts", {"restrict": HIGH}),
        ("PassesOnItsLock", {"restrict": CAUTION}),
        ("KeepsItsPast", {}),
        ("ReturnsToItsPast", {"mint": POSSIBLE, "seize": POSSIBLE}),
        ("NarrowsItsDebt", {"mint": HIGH}),
        ("SpillsPastAFloor", {"tax": CAUTION}),
        ("GivesLessThanNothing", {"seize": HIGH}),
        ("PaysByASignedWeight", {"seize": HIGH}),
        ("AsksItsCouncil", {"tax": POSSIBLE}),
        ("BurnsLessThanNothing", {"mint": HIGH}),
        ("ShrinksItsUnit", {"seize": HIGH, "restrict": HIGH}),
        ("MarksAPair", {"restrict": HIGH}),
        ("DoublesForTheListed", {"mint": POSSIBLE, "restrict": POSSIBLE}),
        ("SumsItsRates", {"tax": CAUTION, "restrict": HIGH}),
        ("SumsItsBonuses", {"mint": HIGH, "restrict": HIGH}),
        ("AsksAnEmptyAddress", {"restrict": HIGH}),
        ("HidesASwitchAmongRates", {"tax": CAUTION, "restrict": POSSIBLE}),
        ("CallsThreeHooks", {"restrict": HIGH}),
        ("TakesAfterTwoSettings", {"seize": HIGH}),
    ],
)
async def test_harm_beyond_the_usual_test_trade_is_found(sandbox, contract, expected):
    token = launch(sandbox, compiled("Untried.sol", contract), sandbox.v2.router).token
    assert await powers_of(token) == expected


@pytest.mark.parametrize(
    "contract",
    [
        "MintsWhenSentDirectly",
        "MintsByItsSelector",
        "RestoresItsCaller",
        "AsksTwice",
        "SignalsThroughMemory",
    ],
)
async def test_a_routine_is_read_anew_where_a_call_could_differ(sandbox, contract):
    token = launch(sandbox, compiled("Untried.sol", contract), sandbox.v2.router).token
    assert (await powers_of(token)).get("mint") == HIGH


async def test_an_allowance_that_equals_a_stored_number_is_consent_unless_that_can_be_zero(sandbox):
    fixed, settable = (
        launch(sandbox, compiled("Untried.sol", name), sandbox.v2.router).token
        for name in ("TakesItsSupplyAsUnlimited", "SetsWhatIsUnlimited")
    )
    assert await powers_of(fixed) == {}
    assert "seize" in await powers_of(settable)


async def test_a_switch_beside_a_rate_in_another_contract_counts(sandbox):
    dial = sandbox.deploy(compiled("Changing.sol", "Dial"))
    token = launch(sandbox, compiled("Changing.sol", "RemoteToken"), sandbox.v2.router, dial).token
    assert await powers_of(token) == {"restrict": HIGH, "tax": CAUTION}


@pytest.mark.parametrize(
    ("contract", "expected"), [("BurnsEveryonesShare", HIGH), ("BurnsByPassword", POSSIBLE)]
)
async def test_a_burn_that_shrinks_every_balance_is_a_seizure(sandbox, contract, expected):
    assert (await powers_of(launched(sandbox, contract)))["seize"] == expected


async def test_only_the_chains_own_bridge_is_no_power(sandbox):
    result = await token_risk(launched(sandbox, "Bridged", STANDARD_BRIDGE))
    assert findings(result) == {"mint": ("info", "proven")}
    assert "another chain" in check_of(result, "mint").summary
    token = launched(sandbox, "Bridged", sandbox.new_wallet())
    assert await powers_of(token) == {"mint": HIGH, "seize": HIGH}


@pytest.mark.parametrize(
    ("contract", "expected"),
    [("Gasless", {}), ("GaslessBatches", {}), ("ForgetsTheSender", {"seize": HIGH})],
)
async def test_a_forwarder_that_checks_signatures_is_no_power(sandbox, contract, expected):
    forwarder = sandbox.deploy(plant.openzeppelin("ERC2771Forwarder"), "Forwarder")
    assert await powers_of(launched(sandbox, contract, forwarder)) == expected


async def test_a_forwarder_with_more_to_do_or_no_checks_is_a_power(sandbox):
    forwarder = sandbox.deploy(plant.openzeppelin("ERC2771Forwarder"), "Forwarder")
    assert "mint" in await powers_of(launched(sandbox, "MintsForItsForwarder", forwarder))
    assert "seize" in await powers_of(launched(sandbox, "Gasless", sandbox.new_wallet()))
