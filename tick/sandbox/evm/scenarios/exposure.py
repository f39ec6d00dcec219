"""Wallets that have granted something, or seem to have."""

from tick.config.venues import PERMIT2
from tick.sandbox.evm.artifacts import compiled
from tick.sandbox.evm.chain import DOLLAR, EvmSandbox
from tick.sandbox.evm.client import ETHER

UNLIMITED = 2**256 - 1
_DAY = 86_400
_LURES_AT_ONCE = 125


def deploy(sandbox: EvmSandbox, contract: str) -> str:
    """A contract of Exposure.sol."""
    return sandbox.deploy(compiled("Exposure.sol", contract))


def saver(sandbox: EvmSandbox, dollars: int = 1_000) -> str:
    """A wallet that was sent coin and dollars."""
    wallet = sandbox.new_wallet(0)
    sandbox.send(wallet, "fund()", value=ETHER)
    sandbox.send(sandbox.stablecoin, "transfer(address,uint256)", wallet, dollars * DOLLAR)
    return wallet


def thief(sandbox: EvmSandbox) -> str:
    """A plain wallet that has sent a transaction."""
    wallet = sandbox.new_wallet()
    sandbox.send(wallet, "ping()", sender=wallet)
    return wallet


def approve(
    sandbox: EvmSandbox, owner: str, token: str, spender: str, amount: int = UNLIMITED
) -> None:
    sandbox.send(token, "approve(address,uint256)", spender, amount, sender=owner)


def permit(
    sandbox: EvmSandbox, owner: str, token: str, spender: str, seconds: int = 30 * _DAY
) -> None:
    """Permit2's own layer only. The token's allowance for Permit2 is a grant apart."""
    _ = sandbox.v4  # It brings Permit2.
    now = int(sandbox.rpc("eth_getBlockByNumber", "latest", False)["timestamp"], 16)
    terms = (token, spender, 2**160 - 1, now + seconds)
    sandbox.send(PERMIT2, "approve(address,address,uint160,uint48)", *terms, sender=owner)


def delegate(sandbox: EvmSandbox, wallet: str, target: str) -> None:
    """Writes the code that an EIP-7702 authorization leaves, since these wallets have no keys."""
    sandbox.rpc("anvil_setCode", wallet, "0xef0100" + target[2:])


def spray_lures(sandbox: EvmSandbox, victim: str, count: int) -> None:
    mill, spender = deploy(sandbox, "LureMill"), thief(sandbox)
    for done in range(0, count, _LURES_AT_ONCE):
        batch = min(_LURES_AT_ONCE, count - done)
        sandbox.send(mill, "spray(address,address,uint256)", victim, spender, batch)


def exposed_wallet(sandbox: EvmSandbox) -> str:
    """A real grant to a stranger, among a router's and some lures."""
    wallet = saver(sandbox, 12_500)
    approve(sandbox, wallet, sandbox.stablecoin, sandbox.v2.router, 500 * DOLLAR)
    approve(sandbox, wallet, sandbox.stablecoin, thief(sandbox))
    spray_lures(sandbox, wallet, 3)
    return wallet
