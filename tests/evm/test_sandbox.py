import subprocess
import sys

import httpx
import pytest

from tests.sandbox.evm.chain import EvmSandbox
from tests.support.process import eventually
from tick.sandbox.evm.toolchain import NodeMissingError, SandboxError

_HOLDS_A_SANDBOX = """
from tick.sandbox.evm.chain import LocalEvm
with LocalEvm() as sandbox:
    print(sandbox.url, flush=True)
    input()
"""


def answers(url):
    try:
        httpx.post(url, json={}, trust_env=False)
    except httpx.TransportError:
        return False
    return True


def test_without_node_it_says_so(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(NodeMissingError, match=r"Node\.js"), EvmSandbox():
        pass


@pytest.mark.usefixtures("sandbox")
def test_anvil_stops_with_the_sandbox():
    with EvmSandbox() as own:
        assert answers(own.url)
    assert not answers(own.url)


@pytest.mark.usefixtures("sandbox")
def test_anvil_stops_when_its_owner_is_killed():
    command, pipe = [sys.executable, "-c", _HOLDS_A_SANDBOX], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as owner:
        url = owner.stdout.readline().strip()
        assert answers(url)
        owner.kill()
    eventually(lambda: not answers(url))


def test_a_reverted_transaction_raises_with_its_reason(sandbox):
    with pytest.raises(SandboxError, match="IDENTICAL_ADDRESSES"):
        sandbox.v2.pair(sandbox.stablecoin, sandbox.stablecoin)
