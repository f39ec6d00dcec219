"""The chain's wrapped coin, which turns back into the coin without any pool."""

from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.abi import Function
from tick.chains.evm.rpc.calls import Call, SimulatedBlock
from tick.chains.evm.simulation.fresh_wallets import fresh_wallet
from tick.chains.evm.snapshot import Snapshot

DEPOSIT, _WITHDRAW = Function("deposit()"), Function("withdraw(uint256)")
_COINS = 10**18


async def unwraps(snapshot: Snapshot, wrapped: str) -> bool:
    wallet = fresh_wallet()
    balance = Call(wrapped, erc20.BALANCE_OF(wallet), wallet)
    wrap, unwrap = (
        Call(wrapped, DEPOSIT(), wallet, _COINS),
        Call(wrapped, _WITHDRAW(_COINS), wallet),
    )
    (outcomes,) = await snapshot.simulate(SimulatedBlock([wrap, balance, unwrap, balance]))
    return [erc20.BALANCE_OF.result(outcome) for outcome in outcomes[1::2]] == [_COINS, 0]
