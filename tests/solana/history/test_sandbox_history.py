"""The sandbox's history and plans, against recordings, solders' parsers and providers' specs."""

import json
from decimal import Decimal

import httpx
import pytest
from solders.rpc import responses

from tests.sandbox.solana.plans import HELIUS_FREE, PUBLIC
from tests.support.solana_transactions import recorded
from tick.chains.solana.addresses import TOKEN_PROGRAM
from tick.sandbox.solana.chain import answer

ANY_VERSION = {"maxSupportedTransactionVersion": 1}


@pytest.fixture
def ask(sandbox):
    return lambda method, *params: answer(sandbox, {"id": 1, "method": method, "params": params})


@pytest.fixture
def token(stage):
    """With a legacy, a version 0 and a version 1 transaction."""
    dev = stage.wallet()
    token = stage.launch(dev, "HIST", Decimal(2))
    stage.wait(3)
    stage.sell(token, dev, Decimal(1))
    return token


def signatures(ask, address, **config):
    return [row["signature"] for row in ask("getSignaturesForAddress", address, config)["result"]]


def shape(value):
    if isinstance(value, dict):
        return {key: shape(each) for key, each in value.items()}
    return [shape(value[-1])] if isinstance(value, list) and value else None


def test_a_transaction_has_the_recorded_fields(ask, token):
    reply = ask("getTransaction", signatures(ask, token)[1], ANY_VERSION)
    assert isinstance(
        responses.GetTransactionResp.from_json(json.dumps(reply)), responses.GetTransactionResp
    )
    made, real = shape(reply["result"]), shape(recorded("pumpfun/photon_buy_1"))
    assert made.keys() == real.keys()
    assert made["meta"].keys() == real["meta"].keys()
    assert made["transaction"]["message"].keys() == real["transaction"]["message"].keys()
    assert made["meta"]["postTokenBalances"] == real["meta"]["postTokenBalances"]
    meta = reply["result"]["meta"]
    assert sum(meta["preBalances"]) - sum(meta["postBalances"]) == meta["fee"]


@pytest.mark.parametrize(
    ("config", "served"), [({}, 1), ({"maxSupportedTransactionVersion": 0}, 2)]
)
def test_newer_versions_are_refused(ask, token, config, served):
    replies = [ask("getTransaction", each, config) for each in signatures(ask, token)[::-1]]
    codes = [reply.get("error", {}).get("code") for reply in replies]
    assert codes == [None] * served + [-32015] * (3 - served)


def test_signatures_page_backward(ask, token):
    reply = json.dumps(ask("getSignaturesForAddress", token))
    sale, buy, launch = responses.GetSignaturesForAddressResp.from_json(reply).value
    assert sale.block_time == launch.block_time + 3
    assert signatures(ask, token, before=str(sale.signature), limit=1) == [str(buy.signature)]
    assert signatures(ask, token, until=str(buy.signature)) == [str(sale.signature)]
    assert ask("getSignaturesForAddress", token, {"limit": 1001})["error"]["code"] == -32602


def test_helius_history_pages_either_way(ask, sandbox, token):
    def page(**config):
        return ask("getTransactionsForAddress", token, config)["result"]

    newest_first = signatures(ask, token)
    for order, expected in {"desc": newest_first, "asc": newest_first[::-1]}.items():
        first = page(sortOrder=order, limit=2)
        rest = page(sortOrder=order, limit=2, paginationToken=first["paginationToken"])
        assert [row["signature"] for row in first["data"] + rest["data"]] == expected
        assert rest["paginationToken"] is None
    latest = {"slot": {"gte": sandbox.clock.slot}}
    [row] = page(transactionDetails="full", filters=latest, **ANY_VERSION)["data"]
    assert row.keys() >= {"slot", "transactionIndex", "transaction", "meta", "blockTime"}


def test_program_scans_filter_and_slice(ask, token):
    filters = [{"dataSize": 165}, {"memcmp": {"offset": 0, "bytes": token}}]
    config = {"encoding": "base64", "filters": filters, "dataSlice": {"offset": 64, "length": 8}}
    reply = json.dumps(ask("getProgramAccounts", TOKEN_PROGRAM, config))
    rows = responses.GetProgramAccountsResp.from_json(reply).value
    amounts = sorted(int.from_bytes(row.account.data, "little") for row in rows)
    assert amounts == [10**13, 99 * 10**13]


def test_plans_refuse_what_their_providers_do(sandbox):
    def call(method):
        return {"id": 1, "method": method, "params": []}

    free, public = sandbox.endpoint(HELIUS_FREE), sandbox.endpoint(PUBLIC)
    with httpx.Client() as http:
        assert http.post(free.url, json=[call("getSlot")] * 2).status_code == 403
        assert (
            http.post(public.url, json=call("getTokenAccounts")).json()["error"]["code"] == -32601
        )
        assert http.post(public.url, json=call("getTokenLargestAccounts")).status_code == 429
        assert http.post(public.url, json=[call("getSlot")] * 40).status_code == 200
        assert http.post(public.url, json=call("getSlot")).status_code == 429
