from decimal import Decimal

import pytest

from tests.solana.outcomes import findings
from tests.support.environment import check_of
from tests.support.solana import (
    Node,
    account_data,
    plant_recorded,
    recording,
    token_risk,
    without_clock,
)
from tick.sandbox.solana.engine import new_address

pytestmark = pytest.mark.anyio


def parsed_by_a_node(name):
    return recording(f"accounts/{name}_jsonparsed")["result"]["value"]["data"]["parsed"]["info"]


def values(result):
    return {key: figure.value for key, figure in result.figures.items()}


async def test_usdc_has_its_powers_as_information():
    plant_recorded("metaplex_metadata_usdc")
    result = await token_risk(plant_recorded("mint_usdc_base64"))
    expected, got = parsed_by_a_node("mint_usdc"), values(result)
    assert findings(result) == {"mint": "info", "restrict": "info"}
    assert (got["name"], got["symbol"], got["sell_tax"]) == ("USD Coin", "USDC", "0")
    assert got["mint_controller"] == expected["mintAuthority"]
    assert got["decimals"] == str(expected["decimals"])
    assert not any(figure.bad for figure in result.figures.values())


@pytest.mark.parametrize("name", ["mint_pyusd_base64_a", "mint_pyusd_base64_b"])
async def test_pyusd_has_its_powers_as_information(name):
    result = await token_risk(plant_recorded(name))
    expected, got = parsed_by_a_node("mint_pyusd"), values(result)
    state = {entry["extension"]: entry["state"] for entry in expected["extensions"]}
    assert findings(result) == dict.fromkeys(
        ["tax", "mint", "seize", "restrict", "upgrade"], "info"
    )
    assert got["seize_controller"] == state["permanentDelegate"]["delegate"]
    assert got["restrict_controller"] == expected["freezeAuthority"]
    assert got["restrict_controller_2"] == state["transferHook"]["authority"]
    assert got["upgrade_controller"] == state["mintCloseAuthority"]["closeAuthority"]
    fees = state["transferFeeConfig"]
    assert got["tax_controller"] == fees["transferFeeConfigAuthority"]
    assert Decimal(got["sell_tax"]) * 100 == fees["newerTransferFee"]["transferFeeBasisPoints"]
    assert got["name"] == state["tokenMetadata"]["name"]
    assert got["symbol"] == state["tokenMetadata"]["symbol"]
    assert "hook_program" not in got


@pytest.mark.parametrize(
    ("name", "high"),
    [
        ("mint_usdc_base64", {"mint", "restrict"}),
        ("mint_pyusd_base64_a", {"seize", "restrict"}),
        ("mint_pyusd_base64_b", {"seize", "restrict"}),
    ],
)
async def test_the_same_bytes_at_another_address_are_high(name, high):
    result = await token_risk(plant_recorded(name, at=new_address()))
    assert result.stamp == "FLAGGED"
    assert high <= {check for check, outcome in findings(result).items() if outcome == "high"}
    assert "info" not in findings(result).values()
    assert "name" not in result.figures


async def test_the_transfer_fee_mint():
    result = await token_risk(plant_recorded("mint_token2022_transfer_fee"))
    got = values(result)
    assert got["buy_tax"] == got["sell_tax"] == got["transfer_tax"] == "2.69"
    assert not {"scheduled_tax", "tax_cap"} & got.keys()
    assert findings(result) == {"tax": "caution"}
    assert "can raise the transfer fee" in check_of(result, "tax").summary


async def test_the_transfer_fee_mint_before_its_fee_changed():
    def in_epoch_697(call, reply):
        if call["method"] == "getEpochInfo":
            reply["result"]["epoch"] = 697
        without_clock(call, reply)

    got = values(
        await token_risk(plant_recorded("mint_token2022_transfer_fee"), Node(in_epoch_697))
    )
    assert (got["sell_tax"], got["scheduled_tax"], got["tax_epoch"]) == ("4.2", "2.69", "698")


async def test_jitosol_is_minted_by_a_program():
    plant_recorded("metaplex_metadata_jitosol")
    result = await token_risk(plant_recorded("mint_jitosol_base64"))
    got = values(result)
    assert (got["name"], got["symbol"]) == ("Jito Staked SOL", "JitoSOL")
    assert got["supply"] == "12585937.222711072"
    assert got["mint_controller"] == "6iQKfEyhr3bZMotVkW6beNZz5CPAkiwvgV2CTje9pVSS"
    assert findings(result) == {"mint": "caution"}


async def test_a_pump_coin_has_no_powers_and_is_not_cleared_early(sandbox):
    mint = recording("accounts/pumpswap_pool_with_vaults_and_mints")["accounts"][1]
    result = await token_risk(sandbox.plant(mint["address"], mint["owner"], account_data(mint)))
    assert findings(result) == {}
    assert result.subject.name
    assert result.stamp == "NOT YET"
