"""Heavy code is limited, stopped and kept, and ordinary code never waits for it."""

import asyncio
import os
import pickle
import subprocess
import sys
import threading
import zlib
from contextlib import suppress

import psutil
import pytest

from evals.powers.heavy import maze
from tests.support.environment import local_settings
from tests.support.evm import evm_config
from tests.support.process import eventually
from tick.chains.evm.powers.bytecode.cpu_budget import TooComplexError, check_cpu_budget, compute
from tick.chains.evm.powers.workers import stored
from tick.chains.evm.powers.workers.programs import program_of
from tick.sandbox.evm.artifacts import packaged
from tick.store.store import CURRENT_STORE, IN_MEMORY
from tick.tools.runtime import open_tools

pytestmark = pytest.mark.anyio

_SERVER = """
import asyncio, sys
from tick.chains.evm.powers.workers.programs import program_of
asyncio.run(program_of(bytes.fromhex(sys.argv[1])))
"""


def heavy(number=0):
    return maze(120, 250) + bytes(number)


def ordinary(number):
    """Quick to explore, but with too many functions for a thread."""
    return maze(101 + number, 1)


def workers(parent=None):
    found = set()
    for child in psutil.Process(parent).children():
        with suppress(psutil.Error):
            if any(part.endswith("workers.worker") for part in child.cmdline()):
                found.add(child)
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def until(condition):
    await asyncio.to_thread(eventually, condition)


@pytest.fixture
def no_workers():
    for worker in workers():
        worker.kill()
        eventually(lambda worker=worker: has_ended(worker))


async def test_plain_code_starts_no_process(no_workers):
    assert len((await program_of(maze(3, 2))).flows) == 4
    assert not workers()


async def test_ordinary_code_passes_heavy_code_which_is_killed_with_its_check(no_workers):
    # Twice the same code takes one place.
    crowd = [asyncio.create_task(program_of(heavy(number))) for number in (1, 1, 2)]
    await until(lambda: len(workers()) == 2)
    busy = workers()
    program = await program_of(ordinary(0))
    assert [flow.complete for flow in program.flows] == [True] * 102
    assert not any(task.done() for task in crowd)
    for task in crowd:
        task.cancel()
    await until(lambda: all(map(has_ended, busy)))


async def test_a_worker_that_dies_leaves_the_code_unread_and_the_next_one_runs(no_workers):
    reading = asyncio.create_task(program_of(heavy(3)))
    await until(workers)
    workers().pop().kill()
    with pytest.raises(TooComplexError):
        await reading
    assert len((await program_of(ordinary(1))).flows) == 103


def test_a_worker_dies_with_a_server_that_is_killed_outright():
    with subprocess.Popen([sys.executable, "-c", _SERVER, heavy().hex()]) as server:
        eventually(lambda: workers(server.pid))
        (worker,) = workers(server.pid)
        server.kill()
    eventually(lambda: has_ended(worker))


async def test_a_short_computation_passes_endless_ones_which_stop_with_their_callers():
    started, stopped = threading.Semaphore(0), []

    def endless():
        started.release()
        try:
            while True:
                check_cpu_budget()
        finally:
            stopped.append(True)

    crowd = [asyncio.create_task(compute(endless, seconds=1_000)) for _ in range(12)]
    for _ in crowd:
        await asyncio.to_thread(started.acquire)
    with pytest.raises(TooComplexError):
        await compute(endless, seconds=0.03)
    assert len(stopped) == 1
    for task in crowd:
        task.cancel()
    await until(lambda: len(stopped) == 13)


async def test_a_computation_that_waits_for_a_longer_one_does_not_stop_it():
    lock, holding = threading.Lock(), threading.Event()

    def long():
        with lock:
            holding.set()
            while True:
                check_cpu_budget()

    def short():
        check_cpu_budget()
        return lock.acquire(timeout=30)

    longer = asyncio.create_task(compute(long, seconds=0.2))
    await asyncio.to_thread(holding.wait)
    assert await compute(short)
    with pytest.raises(TooComplexError):
        await longer


async def test_a_servers_analysis_is_kept_in_the_store_and_read_from_it(sandbox):
    first, second, third = map(ordinary, (2, 3, 4))
    sandbox.rpc("anvil_setCode", token := sandbox.new_wallet(0), "0x" + first.hex())
    sandbox.rpc("evm_mine")
    async with open_tools(local_settings(evm_config(), tick_store=IN_MEMORY)) as tools:
        await tools.run("token_risk", {"address": token})
        store = tools.store
        # Only the store can make other code look like the first.
        await store.keep(stored.key_of(second), await store.kept(stored.key_of(first)), 60)
        await store.keep(stored.key_of(third), b"damaged", 60)
        with_store = CURRENT_STORE.set(store)
        try:
            assert len((await program_of(second)).flows) == 104
            assert len((await program_of(third)).flows) == 106
        finally:
            CURRENT_STORE.reset(with_store)


async def test_a_stored_analysis_has_the_very_terms_of_a_fresh_one(sandbox):
    pair = packaged("@uniswap/v2-core/build/UniswapV2Pair.json")
    code = bytes.fromhex(sandbox.rpc("eth_getCode", sandbox.deploy(pair), "latest")[2:])
    program = await program_of(code)
    kept = stored.decode(stored.encode(program))
    assert kept.constants == program.constants
    for fresh, flow in zip(program.flows, kept.flows, strict=True):
        assert flow.branches == fresh.branches
        assert [(node.calls, node.ending) for node in flow.nodes] == [
            (node.calls, node.ending) for node in fresh.nodes
        ]


def test_the_store_cannot_make_the_server_run_code(tmp_path):
    class Hostile:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    assert stored.decode(zlib.compress(pickle.dumps(Hostile()))) is None
    assert not (tmp_path / "ran").exists()
