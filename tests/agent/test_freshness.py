import asyncio
from datetime import timedelta

from tests.support.chat import running_tick
from tests.support.environment import local_settings
from tests.support.solana import solana_sandbox
from tick.chains.solana.addresses import INCINERATOR
from tick.sandbox.solana.engine import new_address
from tick.sandbox.solana.instructions import Role
from tick.sandbox.solana.minting import create_mint
from tick.store.store import open_store


def mintable():
    """(address, a function that revokes its mint authority)"""
    sandbox = solana_sandbox()
    dev = sandbox.fund(new_address())
    coin = create_mint(sandbox, names=("Coin", "COIN"), mint_authority=dev, holder=INCINERATOR)
    return coin.address, lambda: sandbox.send(coin.set_authority(Role.MINT, None, dev), payer=dev)


async def rewrite(path, answer, change):
    """Stores the answered turn again with its result changed."""
    async with open_store(local_settings(tick_store=path)) as store:
        turn = await store.turn(answer["id"])
        await store.forget(answer["conversation_id"])
        calls = [call.model_copy(update={"result": change(call.result)}) for call in turn.calls]
        await store.save(turn.model_copy(update={"calls": calls}))


def test_a_fresh_run_replaces_the_stamp_and_says_what_changed(keyless):
    mint, revoke = mintable()
    first = keyless.ask(mint)
    revoke()
    second = keyless.ask("check it again", first)
    assert (first["stamp"], second["stamp"]) == ("FLAGGED", "NOT YET")
    assert "from FLAGGED to NOT YET" in second["say"]


def test_expired_evidence_is_read_again(tmp_path):
    def aged(result):
        return result.model_copy(update={"as_of": result.as_of - timedelta(minutes=1)})

    (mint, revoke), path = mintable(), str(tmp_path / "tick.db")
    with running_tick(tick_store=path) as chat:
        first = chat.ask(mint)
        revoke()
        asyncio.run(rewrite(path, first, aged))
        assert "Nobody can create more tokens" in chat.ask("can they mint?", first)["say"]


def test_a_figure_that_differs_from_the_ledgers_blocks_the_answer(tmp_path):
    def corrupted(result):
        other = result.figures["mint_controller"].model_copy(update={"display": "other"})
        return result.model_copy(update={"figures": result.figures | {"mint_controller": other}})

    path = str(tmp_path / "tick.db")
    with running_tick(tick_store=path) as chat:
        first = chat.ask(mintable()[0])
        asyncio.run(rewrite(path, first, corrupted))
        name, data = chat.stream("can they mint?", first)[-1]
    assert (name, data["error"]["code"]) == ("error", "internal_error")
