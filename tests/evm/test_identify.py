import pytest

from tests.sandbox.evm.artifacts import compiled
from tests.sandbox.evm.chain import EvmSandbox
from tests.sandbox.evm.tokens import plain_token, trading_token
from tests.support.environment import check_of, run_tool
from tests.support.evm import CHAIN, evm_config, evm_entry, on, reading, token_risk, value
from tick.chains.evm.simulation.fresh_wallets import fresh_wallet
from tick.domain.errors import InputError
from tick.sandbox.evm.client import ETHER
from tick.sandbox.evm.scenarios import launch

pytestmark = pytest.mark.anyio


async def refusal(address):
    with pytest.raises(InputError) as raised:
        await token_risk(address)
    return raised.value


async def test_metadata(sandbox):
    result = await token_risk(plain_token(sandbox).token)
    assert (result.subject.name, result.figures["name"].value) == ("PLAIN", "Plain Token")
    assert (value(result, "decimals"), value(result, "supply")) == (18, 10**9)


@pytest.mark.parametrize(
    ("contract", "name", "symbol", "decimals"),
    [
        ("Bytes32Token", "Old Style", "OLD", "18"),
        ("BareToken", None, None, None),
        ("HostileMetadata", "A", "B\ufffdC", None),
    ],
)
async def test_odd_metadata_never_stops_a_check(sandbox, contract, name, symbol, decimals):
    result = await token_risk(launch(sandbox, compiled("Oddities.sol", contract)).token)
    shown = {key: figure.value for key, figure in result.figures.items()}
    assert [shown.get(key) for key in ("name", "symbol", "decimals")] == [name, symbol, decimals]
    assert check_of(result, "sell").status == "clear"


async def test_a_token_with_no_supply_or_no_answers_is_still_a_token(sandbox):
    empty = sandbox.deploy(compiled("Plain.sol", "CustomToken"), "", "", 18, 0)
    assert value(await token_risk(empty), "supply") == 0
    silent = await token_risk(sandbox.deploy(compiled("Oddities.sol", "SilentToken")))
    assert check_of(silent, "sell").status == "unknown"
    assert "supply" not in silent.figures


async def test_a_pool_leads_to_its_token(sandbox):
    planted = trading_token(sandbox, "Honeypot")
    result = await token_risk(planted.pool)
    assert (result.subject.address, result.stamp) == (planted.token, "FLAGGED")
    assert "is a pool" in result.notes[0].text
    priced = await token_risk(sandbox.v2.pair(sandbox.stablecoin))
    assert priced.subject.address == sandbox.wrapped_native


async def test_a_pool_of_two_tokens_asks_which(sandbox):
    pool = sandbox.v2.pair(plain_token(sandbox).token, plain_token(sandbox).token)
    assert (await refusal(pool)).code == "several_tokens"


async def test_a_token_cannot_pass_for_a_pool_or_an_nft(sandbox):
    claims = (plain_token(sandbox).token, sandbox.wrapped_native, sandbox.v2.factory)
    pretender = sandbox.deploy(compiled("Oddities.sol", "Pretender"), *claims)
    result = await token_risk(pretender)
    assert result.subject.address == pretender
    assert check_of(result, "sell").status == "unknown"


async def test_what_is_not_a_token_is_named(sandbox):
    delegated = fresh_wallet()
    sandbox.rpc("anvil_setCode", delegated, "0xef0100" + sandbox.stablecoin[2:])
    kinds = {
        sandbox.new_wallet(ETHER): "is a wallet",
        delegated: "is a wallet",
        fresh_wallet(): "no token or other account",
        sandbox.v2.router: "is a contract",
        sandbox.deploy(compiled("Oddities.sol", "Collection")): "is an NFT collection",
    }
    for address, words in kinds.items():
        error = await refusal(address)
        assert (error.code, words in str(error)) == ("not_a_token", True), str(error)


async def test_a_token_on_two_chains_asks_which(sandbox):
    with EvmSandbox(chain_id=31338) as other:
        assert other.stablecoin == sandbox.stablecoin
        config = {"chains": {CHAIN: evm_entry(), "other": other.config}}
        with pytest.raises(InputError, match="several chains: sandbox, other"):
            await run_tool(config, "token_risk", {"address": other.stablecoin})
        named = {"address": other.stablecoin, "chain": "other"}
        assert (await run_tool(config, "token_risk", named)).subject.chain == "other"
        only_here = {"address": plain_token(sandbox).token}
        assert (await run_tool(config, "token_risk", only_here)).subject.chain == CHAIN


async def test_an_unknown_v4_pool_id_is_no_token():
    async with reading(config=evm_config(**on("v4"))) as reader:
        assert (await reader.identify("0x" + "ab" * 32)).kind == "unused"
