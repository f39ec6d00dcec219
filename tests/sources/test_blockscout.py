"""The client against Blockscout's own specification."""

import json
import re

import httpx
import pytest

from tests.support.environment import local_settings, shared
from tests.support.evm_index import KEY, MOMENT, URL
from tick.chains.evm.rpc.blockscout import Blockscout
from tick.sources.base import Sources
from tick.sources.transport import Transport

pytestmark = pytest.mark.anyio
ADDRESS = "0x" + "Ab" * 20
FOLDER = "reference/evm-data/blockscout"
TEXTS = {"AddressHash": ADDRESS, "Timestamp": MOMENT}


def client(answer, chain_id=4663, key=KEY):
    config = {
        "chains": {"own": {"chain_id": chain_id, "rpc_url": "http://127.0.0.1:9"}},
        "sources": {"blockscout": {"url": URL}},
    }
    settings = local_settings(config, blockscout_api_key=key)
    sources = Sources(settings, Transport(httpx.MockTransport(answer)))
    return Blockscout(settings.chains["own"], sources)


def instance(spec, schema, nulls, name=""):
    """Every required field, and with `nulls`, null wherever the specification allows it."""
    if "$ref" in schema:
        name = schema["$ref"].split("/")[-1]
        return instance(spec, spec["components"]["schemas"][name], nulls, name)
    if nulls and schema.get("nullable"):
        return None
    if choices := schema.get("allOf") or schema.get("anyOf") or schema.get("oneOf"):
        return instance(spec, choices[-1], nulls, name)
    if "enum" in schema:
        return schema["enum"][0]
    match schema.get("type"):
        case "object":
            fields = schema.get("properties", {})
            return {key: instance(spec, fields[key], nulls) for key in schema.get("required", [])}
        case "array":
            return [instance(spec, schema["items"], nulls)] if "items" in schema else []
        case "string":
            return TEXTS.get(name.removesuffix("Nullable"), "7")
        case kind:
            return True if kind == "boolean" else 7


@pytest.mark.parametrize("nulls", [False, True])
async def test_it_asks_and_reads_what_the_specification_has(nulls):
    spec = json.loads(shared(f"{FOLDER}/openapi-v2-subset.json").read_text())

    def answer(request):
        path = re.sub(ADDRESS, "{address_hash_param}", request.url.path.split("/4663/api")[1])
        operation = spec["paths"][path]["get"]
        allowed = {each["name"]: each["schema"].get("enum") for each in operation["parameters"]}
        for name, value in request.url.params.items():
            assert value in (allowed[name] or [value])
        schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
        return httpx.Response(200, json=instance(spec, schema, nulls))

    index, amount = client(answer), None if nulls else 7
    holding = (await index.holders(ADDRESS)).items[0]
    assert (holding.address.hash, holding.value) == (ADDRESS.lower(), amount)
    assert await index.holder_count(ADDRESS) == amount
    assert await index.dealings(ADDRESS) == 14
    assert await index.creation(ADDRESS) == (None if nulls else "7")
    listed = await index.transactions(ADDRESS, "to", oldest_first=True, after={"index": 3})
    assert (listed.items[0].sender.hash, listed.items[0].block_number) == (ADDRESS.lower(), amount)
    assert (await index.internal_transfers(ADDRESS, "to")).items[0].value == 7
    moved = (await index.token_transfers(ADDRESS, "from", token=ADDRESS)).items[0]
    assert (moved.token, moved.value) == (ADDRESS.lower(), amount)


async def test_a_recorded_address():
    body = shared(f"{FOLDER}/address-stock-registry.json").read_bytes()
    created = await client(lambda _: httpx.Response(200, content=body)).creation(ADDRESS)
    assert created.startswith("0x7984f34f")


@pytest.mark.parametrize(
    ("chain_id", "key", "available"), [(1, KEY, True), (1, None, False), (56, KEY, False)]
)
def test_it_needs_a_key_and_a_chain_that_it_indexes(chain_id, key, available):
    assert client(None, chain_id, key).available is available
