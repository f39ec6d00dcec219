import pytest

from tick.config.chain import LogLimits
from tick.config.settings import ConfigError, load_settings

USDC = "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"


def urls(settings):
    chains = [url for chain in settings.chains.values() for url in chain.rpc_url]
    services = [service.url for service in settings.sources.values() if service.url]
    return [url.get_secret_value() for url in chains + services]


def test_every_built_in_chain_is_complete():
    chains = load_settings().chains
    assert list(chains) == ["solana", "robinhood", "ethereum", "base", "arbitrum", "bnb"]
    for chain in chains.values():
        assert chain.rpc_url
        assert set(chain.quote_assets) <= {asset.address for asset in chain.pinned}
        assert chain.venues or chain.family == "solana"


def test_without_builtin_only_what_the_file_names_is_contacted(tmp_path):
    file = tmp_path / "tick.toml"
    text = 'builtin = false\r\n[chains.Solana]\r\nrpc_url = "http://127.0.0.1:8899"\r\n'
    file.write_bytes(text.encode("utf-8-sig"))
    settings = load_settings(tick_config=file, helius_api_key="key")
    assert urls(settings) == ["http://127.0.0.1:8899"]
    assert settings.chains["solana"].pinned_asset(USDC).symbol == "USDC"


def test_an_own_node_inherits_no_limit_of_the_public_one():
    own = load_settings({"chains": {"ethereum": {"rpc_url": "http://127.0.0.1:8545"}}})
    assert load_settings().chains["ethereum"].log_limits.depth
    assert own.chains["ethereum"].log_limits == LogLimits()
    assert own.chains["ethereum"].requests_per_second == 0


def test_a_helius_key_routes_solana_and_stays_out_of_sight(monkeypatch):
    monkeypatch.setenv("HELIUS_API_KEY", " hidden-key\n")
    settings = load_settings()
    assert urls(settings)[0] == "https://mainnet.helius-rpc.com/?api-key=hidden-key"
    assert "hidden-key" not in repr(settings)


def test_stray_spaces_and_line_ends_are_no_part_of_a_value(monkeypatch, tmp_path):
    file = tmp_path / "tick.toml"
    file.write_text(
        f'server.allowed_hosts = ["Tick.example "]\nchains.solana.stablecoins = [" {USDC}"]'
    )
    monkeypatch.setenv("TICK_CONFIG", f"{file}\r")
    monkeypatch.setenv("TICK_MODEL", "my-model\r")
    settings = load_settings()
    assert settings.environment.tick_model == "my-model"
    assert settings.server.allowed_hosts == ("tick.example",)
    assert settings.chains["solana"].stablecoins == (USDC,)


@pytest.mark.parametrize("name", ["bnb", "BSC", "BNB Chain", "56"])
def test_a_chain_goes_by_several_names(name):
    assert load_settings().chain_named(name).name == "bnb"


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ({"chains": {"mine": {"rpc_url": "http://127.0.0.1/hidden-key"}}}, "chain_id"),
        ({"chains": {"mine": {"chain_id": 9}}}, "rpc_url"),
        ({"chains": {"base": {"rpc_url": "wss://node/hidden-key"}}}, "chains.base.rpc_url"),
        ({"chains": {"base": {"rpc": "http://127.0.0.1/hidden-key"}}}, "chains.base.rpc"),
        ({"chains": {"base": {"stablecoins": ["0x12"]}}}, "not a whole address"),
        ({"chains": "base"}, "chains"),
        ({"sources": {"helios": {}}}, "sources.helios"),
        ({"limit": {}}, "limit"),
        ({"environment": {"helius_api_key": "hidden-key"}}, "environment"),
        ({"chains": {"base": {"name": "mine"}}}, "chains.base.name"),
        ({"chains": {"base": {"stablecoins": [USDC]}}}, "another kind of chain"),
        ({"chains": {"solana": {"wrapped_native": "0x" + "1" * 40}}}, "another kind of chain"),
        ({"chains": {"base": {"title": " "}}}, "chains.base.title"),
        ({"chains": {"base": {"requests_per_second": float("inf")}}}, "requests_per_second"),
        ({"server": {"allowed_hosts": ["https://tick.example"]}}, "not a host name"),
        ({"server": {"allowed_hosts": ["tick.example:8000"]}}, "not a host name"),
    ],
)
def test_a_bad_configuration_names_the_field_and_no_value(config, named):
    with pytest.raises(ConfigError, match=named) as error:
        load_settings(config)
    assert "hidden-key" not in str(error.value)
