"""Each trap is caught by the right check and no other, and its harmless twin by none."""

import asyncio

import httpx
import pytest

from tests.sandbox.evm import tokens as plant
from tests.sandbox.evm.artifacts import compiled
from tests.sandbox.evm.tokens import plain_token
from tests.support.environment import check_of, local_settings
from tests.support.evm import Meddler, evm_config, token_risk, value
from tests.support.powers import CAUTION, HIGH, POSSIBLE, findings, holder_of, powers_of
from tick.chains.evm.powers.effects.engine import CODE
from tick.sandbox.evm.scenarios import BURN_ADDRESS, launch
from tick.tools.toolbox import Toolbox

pytestmark = [pytest.mark.anyio, pytest.mark.sampled]

ADMIN_SLOT = "0xb53127684a568b3173ae13b9f8a6016e243e63b6e8ee1178d6a717850b5d6103"


def ruled(sandbox, contract, *arguments):
    return plant.pooled_token(sandbox, "Restrictions.sol", contract, *arguments).token


def refusing(method, code=-32601, message="Method not found"):
    error = {"error": {"code": code, "message": message}}
    return Meddler(lambda call: error if call["method"] == method else None)


@pytest.mark.parametrize(
    ("contract", "expected"),
    [
        ("Mintable", {"mint": HIGH}),
        ("FinishableMint", {"mint": HIGH}),
        ("OpenMint", {"mint": HIGH}),
        ("MintWithinTransfer", {"mint": HIGH}),
        ("MintBySelfTransfer", {"mint": HIGH}),
        ("MintByUnderflow", {"mint": HIGH}),
        ("Crowdsale", {"mint": CAUTION}),
        ("Seizable", {"seize": HIGH}),
        ("SkipsAllowance", {"seize": HIGH}),
        ("ForgesAllowance", {"seize": HIGH}),
        ("Shrinking", {"mint": CAUTION, "seize": HIGH, "restrict": HIGH}),
        ("Talkative", {"mint": HIGH}),
        ("MagicLength", {"mint": POSSIBLE}),
        ("MintInNameOnly", {}),
        ("MintAtCap", {}),
        ("BlacklistInNameOnly", {}),
        ("Governance", {}),
        ("Rescuer", {}),
        ("Rebasing", {"mint": CAUTION}),
    ],
)
async def test_a_function_is_judged_by_what_it_does(sandbox, contract, expected):
    file = "Restrictions.sol" if contract.startswith("Blacklist") else "Powers.sol"
    assert await powers_of(sandbox.deploy(compiled(file, contract))) == expected


async def test_a_plain_token_is_clear_without_any_simulation_of_powers(sandbox):
    result = await token_risk(plain_token(sandbox).token)
    assert findings(result) == {}
    assert "was then tried" not in result.method


async def test_paid_minting_that_can_be_redeemed_is_clear(sandbox):
    vault = plant.powers_token(sandbox, "Vault", sandbox.stablecoin)
    sandbox.send(sandbox.stablecoin, "approve(address,uint256)", vault, 10**9)
    sandbox.send(vault, "deposit(uint256,address)", 10**9, sandbox.deployer)
    assert await powers_of(vault) == {}
    assert await powers_of(sandbox.wrapped_native) == {}


@pytest.mark.parametrize(
    "contract", ["HiddenMinter", "ListedMinter", "HashedMinter", "ReturningOwner"]
)
async def test_a_hidden_second_owner_outlives_renouncing(sandbox, contract):
    result = await token_risk(plant.renounce(sandbox, plant.powers_token(sandbox, contract)))
    assert findings(result) == {"mint": HIGH}
    assert holder_of(result, "mint") == sandbox.deployer


async def test_a_power_that_nobody_can_use_again_is_clear(sandbox):
    renounced, burned, finished, buried = (
        plant.powers_token(sandbox, name)
        for name in ("Mintable", "Seizable", "FinishableMint", "Mintable")
    )
    plant.renounce(sandbox, renounced)
    sandbox.send(burned, "transferOwnership(address)", BURN_ADDRESS)
    sandbox.send(finished, "finish()")
    sandbox.send(buried, "transferOwnership(address)", sandbox.stablecoin)
    for token in (renounced, burned, finished, buried):
        assert await powers_of(token) == {}


async def test_a_role_holder_is_found_in_the_logs(sandbox):
    minter = sandbox.new_wallet()
    result = await token_risk(plant.powers_token(sandbox, "RoleMinter", minter))
    assert findings(result) == {"mint": HIGH}
    assert holder_of(result, "mint") == minter


async def test_a_role_whose_holder_cannot_be_found_stays_possible(sandbox):
    token = plant.powers_token(sandbox, "RoleMinter", sandbox.new_wallet())
    assert await powers_of(token, refusing("eth_getLogs")) == {"mint": POSSIBLE}


async def test_writing_any_slot_rules_nothing_out(sandbox):
    found = await powers_of(plant.powers_token(sandbox, "StorageWriter"))
    assert {"mint", "seize", "restrict"} <= found.keys()


async def test_burning_from_the_pool_is_a_seizure(sandbox):
    result = await token_risk(plant.pooled_token(sandbox, "Powers.sol", "PoolBurner").token)
    assert findings(result) == {"seize": HIGH}
    assert "in the pool" in check_of(result, "seize").summary


@pytest.mark.parametrize(
    ("contract", "expected"),
    [
        ("Blacklist", {"restrict": HIGH}),
        ("SaleSwitch", {"restrict": HIGH}),
        ("AnyLimit", {"restrict": HIGH}),
        ("FlooredLimit", {"restrict": CAUTION}),
        ("AnyTax", {"tax": CAUTION}),
        ("CappedInParts", {"tax": CAUTION}),
        ("PersonalTax", {"tax": CAUTION}),
        ("BuriedTax", {"tax": CAUTION}),
        ("KillSwitch", {"restrict": HIGH}),
        ("CappedTax", {}),
        ("FallingTax", {}),
    ],
)
async def test_restrictions_and_taxes(sandbox, contract, expected):
    assert await powers_of(ruled(sandbox, contract)) == expected


@pytest.mark.parametrize(
    ("contract", "expected"), [("OpensOnce", {}), ("OpensAndCloses", {"restrict": HIGH})]
)
async def test_trading_that_only_opens_is_no_power(sandbox, contract, expected):
    token = ruled(sandbox, contract)
    sandbox.send(token, "openTrading()")
    assert await powers_of(token) == expected


async def test_trading_not_yet_open_is_said(sandbox):
    check = check_of(await token_risk(ruled(sandbox, "OpensOnce")), "restrict")
    assert (check.severity, check.summary) == (
        "caution",
        "Transfers by ordinary holders fail at present.",
    )


async def test_a_limit_in_force_is_said_until_it_is_lifted(sandbox):
    token = ruled(sandbox, "LiftableLimit")
    result = await token_risk(token)
    assert findings(result) == {"restrict": CAUTION}
    assert value(result, "transfer_limit") == 3.5
    assert "restrict_controller" not in result.figures
    sandbox.send(token, "removeLimits()")
    assert await powers_of(token) == {}


async def test_a_list_that_buying_puts_one_on_outlives_renouncing(sandbox):
    assert "restrict" in await powers_of(plant.renounce(sandbox, ruled(sandbox, "ListsBuyers")))


async def test_an_issuers_powers_are_information(sandbox):
    token = plant.powers_token(sandbox, "Mintable")
    result = await token_risk(token, stablecoins=[sandbox.stablecoin, token])
    assert findings(result) == {"mint": ("info", "proven")}


async def test_a_cooldown_in_force_is_said(sandbox):
    result = await token_risk(plant.renounce(sandbox, ruled(sandbox, "Cooldown")))
    assert findings(result) == {"restrict": CAUTION}
    assert "must wait" in check_of(result, "restrict").summary


async def test_a_reflecting_tax_token_is_clear_once_renounced(sandbox):
    arguments = sandbox.v2.router, plant.open_till(sandbox)
    token = plant.pooled_token(sandbox, "Reflecting.sol", "Reflecting", *arguments).token
    assert await powers_of(token) == {"restrict": HIGH, "tax": CAUTION}
    assert await powers_of(plant.renounce(sandbox, token)) == {}


async def test_a_reflecting_token_whose_tax_will_jam_sales_is_not_clear(sandbox):
    arguments = sandbox.v2.router, plant.open_till(sandbox)
    token = plant.pooled_token(sandbox, "Reflecting.sol", "ReflectingThatJams", *arguments).token
    assert await powers_of(plant.renounce(sandbox, token)) == {"restrict": CAUTION}


@pytest.mark.parametrize(
    "contract", ["ReflectingThatRewards", "ReflectingThatRounds", "ReflectingThatResets"]
)
async def test_a_change_to_how_balances_are_read_is_a_power(sandbox, contract):
    arguments = sandbox.v2.router, plant.open_till(sandbox)
    token = plant.pooled_token(sandbox, "Reflecting.sol", contract, *arguments).token
    assert (await powers_of(token)).keys() & {"mint", "seize"}


async def test_the_powers_of_a_consulted_contract_count(sandbox):
    keeper = sandbox.new_wallet()
    policy = sandbox.deploy(compiled("Restrictions.sol", "Policy"), sender=keeper)
    token = plant.renounce(sandbox, ruled(sandbox, "Consulting", policy))
    result = await token_risk(token)
    assert findings(result) == {"restrict": HIGH}
    assert holder_of(result, "restrict") == keeper
    sandbox.send(policy, "renounceOwnership()", sender=keeper)
    assert await powers_of(token) == {}
    assert await powers_of(ruled(sandbox, "SwapsPolicy", policy)) == {"restrict": HIGH}


async def test_a_tax_set_in_another_contract_counts(sandbox):
    tariff = sandbox.deploy(compiled("Restrictions.sol", "Tariff"))
    token = plant.renounce(sandbox, ruled(sandbox, "OutsideTax", tariff))
    assert (await powers_of(token))["tax"] == CAUTION
    plant.renounce(sandbox, tariff)
    assert await powers_of(token) == {}


async def test_a_transparent_proxy_is_followed_to_the_owner_of_its_admin(sandbox):
    owner = sandbox.new_wallet()
    token = plant.proxy(sandbox, "TransparentUpgradeableProxy", plant.logic(sandbox), owner)
    result = await token_risk(token)
    assert findings(result) == {"upgrade": HIGH}
    assert holder_of(result, "upgrade") == owner
    admin = "0x" + sandbox.rpc("eth_getStorageAt", token, ADMIN_SLOT, "latest")[-40:]
    sandbox.send(admin, "renounceOwnership()", sender=owner)
    assert await powers_of(token) == {}


async def test_a_uups_proxy_is_upgradeable_until_renounced(sandbox):
    token = plant.proxy(sandbox, "ERC1967Proxy", plant.logic(sandbox, "UupsLogic"))
    assert await powers_of(token) == {"upgrade": HIGH}
    assert await powers_of(plant.renounce(sandbox, token)) == {}


async def test_a_beacon_proxy_is_upgradeable_until_its_beacon_is_renounced(sandbox):
    beacon = sandbox.deploy(
        plant.openzeppelin("UpgradeableBeacon"), plant.logic(sandbox), sandbox.deployer
    )
    token = plant.proxy(sandbox, "BeaconProxy", beacon)
    assert await powers_of(token) == {"upgrade": HIGH}
    plant.renounce(sandbox, beacon)
    assert await powers_of(token) == {}


async def test_a_fixed_proxy_has_the_powers_of_its_code(sandbox):
    mintable = plant.logic(sandbox, "MintableLogic")
    assert await powers_of(plant.clone(sandbox, plant.logic(sandbox))) == {}
    assert await powers_of(plant.clone(sandbox, mintable)) == {"mint": HIGH}
    assert await powers_of(plant.proxy(sandbox, "ERC1967Proxy", mintable)) == {"mint": HIGH}


async def test_an_older_proxy_is_followed(sandbox):
    token = sandbox.deploy(compiled("Upgrades.sol", "OldProxy"), plant.logic(sandbox))
    assert await powers_of(plant.initialized(sandbox, token)) == {"upgrade": HIGH}


@pytest.mark.parametrize(
    ("contract", "expected"),
    [("Delegator", HIGH), ("Deprecatable", HIGH), ("Destructible", POSSIBLE)],
)
async def test_other_ways_to_change_the_code(sandbox, contract, expected):
    token = sandbox.deploy(compiled("Upgrades.sol", contract))
    assert await powers_of(token) == {"upgrade": expected}
    assert await powers_of(plant.renounce(sandbox, token)) == {}


def delegated_wallet(sandbox):
    wallet = sandbox.new_wallet()
    sandbox.rpc("anvil_setCode", wallet, "0xef0100" + plant.shared_wallet(sandbox, 2, 3)[2:])
    return wallet


@pytest.mark.parametrize(
    ("make_owner", "who", "expected"),
    [
        (delegated_wallet, "A plain wallet", HIGH),
        (lambda sandbox: plant.shared_wallet(sandbox, 2, 3), "A multisig", CAUTION),
        (lambda sandbox: plant.shared_wallet(sandbox, 1, 3), "A plain wallet", HIGH),
        (plant.timelock, "A timelock", CAUTION),
        (lambda sandbox: plant.logic(sandbox, "Forwarder"), "A plain wallet", HIGH),
        (lambda sandbox: plant.logic(sandbox, "Farm"), "A contract", CAUTION),
    ],
)
async def test_the_holder_of_a_power_is_named(sandbox, make_owner, who, expected):
    token = plant.powers_token(sandbox, "Mintable")
    sandbox.send(token, "transferOwnership(address)", make_owner(sandbox))
    result = await token_risk(token)
    assert findings(result) == {"mint": expected}
    assert check_of(result, "mint").summary.startswith(who)


async def test_a_mint_open_to_all_says_so(sandbox):
    result = await token_risk(plant.powers_token(sandbox, "OpenMint"))
    assert check_of(result, "mint").summary == "Anyone can create more tokens."


def code_alone(sandbox, code):
    address = sandbox.new_wallet(0)
    sandbox.rpc("anvil_setCode", address, code)
    sandbox.rpc("evm_mine")
    return address


@pytest.mark.parametrize(
    ("file", "contract", "expected"),
    [
        ("Powers.sol", "Mintable", {"mint"}),
        ("Powers.sol", "Governance", set()),
        ("Restrictions.sol", "Blacklist", {"restrict"}),
        ("Restrictions.sol", "KillSwitch", {"restrict"}),
        ("Restrictions.sol", "AnyTax", {"restrict", "tax"}),
        ("Disguises.sol", "TaxesByInverse", {"tax"}),
        ("Disguises.sol", "TaxesInAStruct", {"tax"}),
    ],
)
async def test_code_without_state_is_only_possible(sandbox, file, contract, expected):
    code = sandbox.rpc("eth_getCode", sandbox.deploy(compiled(file, contract)), "latest")
    assert await powers_of(code_alone(sandbox, code)) == dict.fromkeys(expected, POSSIBLE)


async def test_code_that_cannot_be_followed_is_never_clear(sandbox):
    # It answers any read with one, and jumps to wherever a caller that pays tells it.
    token = code_alone(sandbox, "0x34600e57600160005260206000f35b60043556")
    assert (await powers_of(token)).keys() == {"mint", "seize", "restrict", "upgrade", "tax"}


async def test_hundreds_of_intricate_functions_end_as_possible(sandbox):
    # Each of 400 functions, after the selector is loaded, goes to the same run of 250 tests, and
    # every test that passes writes an entry of its own.
    maze_at = 5 + 400 * 11 + 12
    dispatch = "".join(f"8063{n + 1:08x}1461{maze_at:04x}57" for n in range(400))
    tests = "".join(
        f"61{4 + 32 * n:04x}3561{maze_at + 23 * (n + 1):04x}57335f5260{n:02x}6020523360405f20555b"
        for n in range(250)
    )
    code = f"0x5f3560e01c{dispatch}600160005260206000f300005b{tests}00"
    result = await token_risk(code_alone(sandbox, code))
    assert not {"mint", "seize", "restrict", "upgrade"} - findings(result).keys()


async def test_a_mint_that_burns_all_gas_is_not_proved(sandbox):
    assert await powers_of(plant.powers_token(sandbox, "GasBurner")) == {"mint": POSSIBLE}


async def test_a_node_without_simulation_still_proves(sandbox):
    for token, expected in (
        (plant.powers_token(sandbox, "Mintable"), {"mint": HIGH}),
        (ruled(sandbox, "Blacklist"), {"restrict": HIGH}),
        (ruled(sandbox, "AnyTax"), {"tax": CAUTION}),
    ):
        result = await token_risk(token, refusing("eth_simulateV1"))
        assert findings(result) == expected
    barring = plant.pooled_token(sandbox, "Disguises.sol", "BlocksContracts").token
    result = await token_risk(barring, refusing("eth_simulateV1"))
    assert "stood in for the callers" in result.method


async def test_a_failed_simulation_leaves_a_power_possible(sandbox):
    def busy(call):
        is_trial = call["method"] == "eth_call" and "gasPrice" in call["params"][0]
        return {"error": {"code": -32000, "message": "busy"}} if is_trial else None

    mintable, blacklist = plant.powers_token(sandbox, "Mintable"), ruled(sandbox, "Blacklist")
    assert await powers_of(mintable, Meddler(busy)) == {"mint": POSSIBLE}
    assert await powers_of(blacklist, Meddler(busy)) == {"restrict": POSSIBLE}


async def test_unread_storage_clears_nothing(sandbox):
    token = plant.renounce(sandbox, plant.powers_token(sandbox, "Mintable"))
    result = await token_risk(token, refusing("eth_getStorageAt", -32000, "missing trie node"))
    assert check_of(result, "mint").status == "unknown"


async def test_the_sale_is_streamed_ahead_of_powers_that_are_slow(sandbox):
    early, is_streamed = [], asyncio.Event()

    class HoldsTrials(httpx.AsyncHTTPTransport):
        async def handle_async_request(self, request):
            if CODE.hex().encode() in request.content:
                await is_streamed.wait()
            return await super().handle_async_request(request)

    def on_early(result):
        early.append(result)
        is_streamed.set()

    token = launch(sandbox, compiled("Powers.sol", "HiddenMinter")).token
    async with Toolbox(local_settings(evm_config(batch_size=1)), HoldsTrials()) as toolbox:
        result = await toolbox.run("token_risk", {"address": token}, on_early)
    first = [check_of(early[0], each).status for each in ("sell", "mint")]
    assert (early[0].stamp, first) == ("NOT YET", ["clear", "unknown"])
    assert findings(result) == {"mint": HIGH}
