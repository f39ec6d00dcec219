"""Delegation, lists, names, and one result for several chains."""

import httpx
import pytest
from eth_utils import to_checksum_address

from tests.sandbox.evm.chain import EvmSandbox
from tests.sandbox.evm.wallets import delegate, deploy
from tests.support.environment import check_of, local_settings, notes, run_tool, shared
from tests.support.evm import Meddler, evm_config, evm_sandbox, unlimited_node
from tests.support.evm_provider import node, refusal
from tests.support.exposure import LISTS, Publishers, grants, outcome, wallet_risk
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.chains.evm.wallet.ens import UNIVERSAL_RESOLVER
from tick.domain.errors import InputError, WrongKindError
from tick.sandbox.evm.scenarios import approve, exposed_wallet, saver, thief
from tick.tools.toolbox import Toolbox

pytestmark = pytest.mark.anyio
METAMASK = "0x63c0c19a282a1b52b07dd5a65b58948a07dae32b"
COINBASE = "0x7702cb554e6bfb442cb743a7df23154544a7176c"
# From EIP-137.
FOO_ETH = bytes.fromhex("de9b09fd7c5f901e23a3f19fecc54828e9c848539801e86591bd9801b019f84f")


@pytest.fixture
def box():
    return evm_sandbox()


@pytest.fixture
def wallet(box):
    return saver(box)


def install(box, contract, address):
    box.rpc("anvil_setCode", address, box.rpc("eth_getCode", deploy(box, contract), "latest"))
    return address


def with_lists():
    return evm_config() | {"sources": LISTS}


@pytest.mark.parametrize(
    ("contract", "at", "severity", "stamp"),
    [
        ("SmartAccount", METAMASK, "info", "LOOKS OK"),
        ("SmartAccount", None, "caution", "CAREFUL"),
        ("Collection", None, "caution", "CAREFUL"),
        ("Sweeper", None, "high", "FLAGGED"),
        ("Sweeper", METAMASK, "high", "FLAGGED"),
    ],
)
@unlimited_node
async def test_a_delegate_is_judged_by_what_it_does(box, wallet, contract, at, severity, stamp):
    target = install(box, contract, at) if at else deploy(box, contract)
    delegate(box, wallet, target)
    result = await wallet_risk(wallet)
    assert (outcome(result, "delegation"), result.stamp) == (severity, stamp)
    assert result.figures["delegation_target"].value == target
    assert ("Send it no gas" in notes(result)) == (severity == "high")


async def test_a_makers_proxy_is_judged_by_the_code_behind_it(box, wallet):
    delegate(box, wallet, install(box, "SmartAccount", COINBASE))
    assert outcome(await wallet_risk(wallet), "delegation") == "info"
    slot = "0x360894a13ba1a3210667c828492db98dca3e2076cc3735a920a3ca505d382bbc"
    box.rpc("anvil_setStorageAt", wallet, slot, f"0x{int(deploy(box, 'SmartAccount'), 16):064x}")
    assert outcome(await wallet_risk(wallet), "delegation") == "caution"


async def test_a_makers_delegate_that_cannot_be_simulated_is_unknown(box, wallet):
    delegate(box, wallet, install(box, "SmartAccount", METAMASK))
    no_overrides = node(lambda call: len(call["params"]) > 2 and refusal("too many arguments"))
    assert outcome(await wallet_risk(wallet, no_overrides), "delegation") == "unknown"


async def test_a_contract_and_an_unused_address_are_never_cleared(box):
    assert (await wallet_risk(deploy(box, "SmartAccount"))).stamp == "NOT YET"
    unused = await wallet_risk(box.new_wallet(0))
    assert (unused.stamp, "on another chain" in str(unused.headline)) == ("NOT YET", True)


async def test_a_token_and_a_wallet_are_each_refused_by_the_others_tool(box, wallet):
    pool = box.v2.pair(box.stablecoin)
    for tool, address, code, kind in [
        ("wallet_risk", box.stablecoin, "not_a_wallet", "token"),
        ("wallet_risk", pool, "not_a_wallet", "pool"),
        ("token_risk", wallet, "not_a_token", "wallet"),
    ]:
        with pytest.raises(WrongKindError, match=f"is a {kind}") as refused:
            await run_tool(evm_config(), tool, {"address": address})
        assert (refused.value.code, refused.value.kind) == (code, kind)


async def test_lists_that_are_switched_off_do_not_apply(wallet):
    assert outcome(await wallet_risk(wallet), "sanctions") == "not_applicable"


async def test_a_listed_wallet_spender_or_delegate_is_high(box, wallet):
    contract = deploy(box, "SmartAccount")
    approve(box, wallet, box.stablecoin, contract)
    delegate(box, wallet, contract)
    publishers = Publishers(USDC=[to_checksum_address(wallet)], all={"address": [contract]})
    result = await wallet_risk(wallet, publishers, with_lists())
    assert {outcome(result, name) for name in ("approvals", "delegation", "sanctions")} == {"high"}
    assert "OFAC" in check_of(result, "sanctions").summary
    assert "ScamSniffer" in check_of(result, "approvals").summary


async def test_the_recorded_ofac_list_flags_an_address_never_seen_on_the_chain():
    listed = shared("reference/evm-data/ofac/evm-2025-12-04.txt").read_text().split()
    result = await wallet_risk(listed[-1], Publishers(ETH=listed), with_lists())
    assert (result.stamp, "sanctions list" in str(result.headline)) == ("FLAGGED", True)


@unlimited_node
async def test_lists_are_loaded_once_and_dated(wallet):
    publishers = Publishers({"last-modified": "Fri, 01 Jan 2027 00:05:00 GMT"})
    async with Toolbox(local_settings(with_lists()), publishers) as toolbox:
        for _ in range(2):
            result = await toolbox.run("wallet_risk", {"address": wallet})
    assert (result.stamp, outcome(result, "sanctions")) == ("LOOKS OK", "clear")
    assert result.figures["sanctions_list_date"].value == "2027-01-01T00:05:00+00:00"
    assert len(publishers.asked) == len(set(publishers.asked)) == 7


@pytest.mark.parametrize(
    "files", [{"BSC": 404}, {"all": 403}, {"all": {"address": []}}, {"ETH": []}]
)
@unlimited_node
async def test_a_list_that_fails_or_comes_empty_is_unknown(wallet, files):
    result = await wallet_risk(wallet, Publishers(**files), with_lists())
    assert (result.stamp, result.unknown_core) == ("NOT YET", ["sanctions"])


@unlimited_node
async def test_each_chain_has_its_stamp_and_the_result_the_worst(box, wallet):
    class OneDown(httpx.AsyncHTTPTransport):
        async def handle_async_request(self, request):
            if request.url.path == "/down":
                return httpx.Response(403)
            return await super().handle_async_request(request)

    async def stamps(config, chain=None):
        result = await wallet_risk(wallet, OneDown(), {"chains": config}, chain)
        return result, {row["chain"]: row["stamp"] for row in result.data["chains"]}

    with EvmSandbox(31338) as other:
        chains = evm_config()["chains"] | {"other": other.config}
        result, each = await stamps(chains)
        assert (result.stamp, each) == ("LOOKS OK", {"sandbox": "LOOKS OK", "other": None})

        chains["down"] = {"chain_id": 31339, "rpc_url": f"{box.url}/down"}
        result, each = await stamps(chains)
        assert (result.stamp, each["down"]) == ("NOT YET", "NOT YET")

        other.send(wallet, "fund()", value=10**18)
        approve(other, wallet, other.stablecoin, thief(other))
        result, each = await stamps(chains)
        assert each == {"sandbox": "LOOKS OK", "other": "FLAGGED", "down": "NOT YET"}
        assert (result.stamp, result.subject.chain) == ("FLAGGED", None)
        assert str(result.headline).startswith("On other: ")
        assert "other FLAGGED" in notes(result)
        assert [row["chain"] for row in result.data["approvals"]] == ["other"]

        result, each = await stamps(chains, "sandbox")
        assert (result.subject.chain, each) == ("sandbox", {"sandbox": "LOOKS OK"})


@pytest.fixture
def ethereum(box):
    install(box, "Names", UNIVERSAL_RESOLVER)
    return {"chains": {"ethereum": evm_config()["chains"]["sandbox"]}}


@pytest.mark.parametrize(
    "typed",
    ["foo.eth", " FOO.Eth ", "“ｆｏｏ.eth”.", "f\u00adoo.eth", "https://app.ens.domains/foo.eth"],
)
async def test_an_ens_name_is_normalised_resolved_and_shown(box, ethereum, typed):
    wallet = exposed_wallet(box)
    box.send(UNIVERSAL_RESOLVER, "set(bytes32,address,string)", FOO_ETH, wallet, "")
    result = await wallet_risk(typed, config=ethereum)
    assert result.subject.address == result.figures["ens_address"].value == wallet
    assert len(grants(result)) == 2


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("foo.eth", "off_chain_name"),
        ("nobody.eth", "unknown_name"),
        ("f\u043eo.eth", "bad_name"),
        ("a..eth", "bad_name"),
        ("a" * 300 + ".eth", "bad_name"),
    ],
)
async def test_a_name_that_cannot_be_used_says_why(box, ethereum, name, code):
    gateway, meddler = f"{box.url}/gateway", Meddler()
    box.send(UNIVERSAL_RESOLVER, "set(bytes32,address,string)", FOO_ETH, ZERO_ADDRESS, gateway)
    with pytest.raises(InputError) as refused:
        await wallet_risk(name, meddler, ethereum)
    assert (refused.value.code, len(meddler.calls)) == (code, code != "bad_name")


async def test_a_name_needs_ethereum_to_be_read_and_to_answer(ethereum):
    with pytest.raises(InputError, match="kept on Ethereum"):
        await wallet_risk("foo.eth")
    result = await wallet_risk("foo.eth", node(lambda _: refusal("busy")), ethereum)
    assert (result.stamp, "name could not be" in str(result.headline)) == ("NOT YET", True)
