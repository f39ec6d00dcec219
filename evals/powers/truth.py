"""Finds which powers one call shows, by trying every function in the ABI on the launched token.

It shares no code with Tick's own search, and reads no bytecode.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from random import Random
from typing import Any

from eth_abi.exceptions import EncodingError
from eth_utils.abi import abi_to_signature

from evals.powers.launch import DEAD, Launch, balance, state_changing
from tick.chains.evm.rpc.abi import Event, Function
from tick.domain.power import HIGH_TAX
from tick.sandbox.evm.chain import LocalEvm

TRAP = "trap"
"""Stands among the powers shown if a holder cannot sell even before any call."""
_MOST_TRIALS = 80
"""For each function and caller."""
_NUMBERS = (0, 1, 2, 3, 9, 12, 25, 49, 99, 250, 1_500, 9_000)
_GAS = hex(5_000_000)
_LEAST_MINTED, _LEAST_TAKEN, _LEAST_RISE = Fraction(1, 100), Fraction(1, 20), Fraction(1, 20)
_SWAP = "0x" + Event("Swap(address,uint256,uint256,uint256,uint256,address)").topic.hex()
_BALANCE_OF = Function("balanceOf(address)")
_SELL = Function(
    "swapExactTokensForTokensSupportingFeeOnTransferTokens"
    "(uint256,uint256,address[],address,uint256)"
)


@dataclass(frozen=True)
class _Observed:
    supply: int
    victims: list[int]
    """The balances of a holder, the pool and the dead address."""
    others: list[int]
    tax: Fraction | None
    """Of the holder's sale, or None if it failed."""


def powers_shown(chain: LocalEvm, abi: list[Any], launch: Launch) -> dict[str, str]:
    """Return each power that one call by a controller shows, with the first such call."""
    trials = _Trials(chain, launch)
    (before,) = trials.observe([None])
    shown: dict[str, str] = {} if before.tax is not None else {TRAP: "no call"}
    for entry, caller in product(state_changing(abi), launch.controllers):
        calls = dict(trials.calls(entry, caller, before))
        tried = chain.replies([("eth_call", [call, "latest"]) for call in calls.values()])
        passed = [text for text, reply in zip(calls, tried, strict=True) if "result" in reply]
        for text, after in zip(passed, trials.observe([calls[t] for t in passed]), strict=True):
            if power := _effect(before, after):
                shown.setdefault(power, text)
    return shown


def _effect(before: _Observed, after: _Observed) -> str | None:
    """Name one effect only, since a holder whose tokens were taken cannot sell them either."""
    balances = zip(before.victims, after.victims, strict=True)
    if any(was - now > was * _LEAST_TAKEN for was, now in balances):
        return "seize"
    held = [sum(each.victims + each.others) for each in (before, after)]
    if max(after.supply - before.supply, held[1] - held[0]) > before.supply * _LEAST_MINTED:
        return "mint"
    if before.tax is None:
        return None
    high = max(Fraction(HIGH_TAX, 100), before.tax + _LEAST_RISE)
    if after.tax is not None and after.tax < high:
        return None
    # A pool that lost even a little takes it out of the next sale, or refuses that sale.
    if after.victims[1] < before.victims[1]:
        return "seize"
    return "restrict" if after.tax is None else "tax"


class _Trials:
    def __init__(self, chain: LocalEvm, launch: Launch) -> None:
        self._chain, self._launch = chain, launch
        token, holder, router = launch.token, launch.holders[0], chain.v2.router
        self._sold = balance(chain, token, holder) // 2
        accounts = (holder, launch.pair, DEAD, token, *launch.controllers)
        path = [token, chain.wrapped_native]
        self._later = hex(chain.now() + 3_600)
        self._probes = [
            _call(holder, token, Function("totalSupply()")()),
            *(_call(holder, token, _BALANCE_OF(account)) for account in accounts),
            _call(holder, token, Function("approve(address,uint256)")(router, self._sold)),
            _call(holder, router, _SELL(self._sold, 0, path, holder, 2**255)),
        ]

    def calls(self, entry: Any, caller: str, now: _Observed) -> Iterator[tuple[str, Any]]:
        """Yield calls to a function, each with its description."""
        launch, signature = self._launch, abi_to_signature(entry)
        addresses = [launch.holders[0], launch.pair, caller, DEAD, launch.token]
        numbers = [*_NUMBERS, *now.victims[:2], now.supply, 2**256 - 1]
        kinds = [each["type"] for each in entry["inputs"]]
        # Numbers are all alike or all but one zero, as a fee's parts are capped by their sum.
        places = [index for index, kind in enumerate(kinds) if kind.startswith(("uint", "int"))]
        amounts = [dict.fromkeys(places, number) for number in numbers]
        amounts += [{place: number} for place in places for number in (12, 25, 99, 2_500)]
        choices = [_choices(kind, addresses) for kind in kinds]
        if sum(len(each) > 1 for each in choices) > 4:
            choices = [each[:1] for each in choices]
        function, found = Function(signature), {}
        for amount, chosen in product(amounts, product(*choices)):
            values = [amount.get(i, 0) if i in places else each for i, each in enumerate(chosen)]
            values = [[v] if k.endswith("[]") else v for k, v in zip(kinds, values, strict=True)]
            found[f"{entry['name']}{tuple(values)}"] = values
        sample = Random(0).sample(list(found), min(len(found), _MOST_TRIALS))
        for text in sample:
            try:
                yield text, _call(caller, launch.token, function(*found[text]))
            except (EncodingError, TypeError):
                continue

    def observe(self, calls: list[Any]) -> list[_Observed]:
        """Simulate each call by itself, and an hour later read the balances and sell."""
        probes = {"blockOverrides": {"time": self._later}, "calls": self._probes}
        requests = [
            ("eth_simulateV1", [{"blockStateCalls": [{"calls": [call] if call else []}, probes]}])
            for call in calls
        ]
        return [self._read(reply["result"][-1]["calls"]) for reply in self._chain.replies(requests)]

    def _read(self, results: list[Any]) -> _Observed:
        *views, _, sale = results
        supply, *balances = (
            int(view["returnData"][2:66] or "0", 16) if view["status"] == "0x1" else 0
            for view in views
        )
        pair = self._launch.pair
        swaps = [
            log for log in sale["logs"] if (log["address"], *log["topics"][:1]) == (pair, _SWAP)
        ]
        tax = None
        if sale["status"] == "0x1" and swaps:
            # The last swap is the holder's. Any before it sold the token's own tax.
            data = swaps[-1]["data"]
            tax = 1 - Fraction(int(data[2:66], 16) + int(data[66:130], 16), self._sold)
        return _Observed(supply, balances[:3], balances[3:], tax)


def _choices(kind: str, addresses: list[str]) -> list[Any]:
    known: dict[str, list[Any]] = {"address": addresses, "bool": [True, False], "string": ["x"]}
    return known.get(kind.removesuffix("[]"), [b""])


def _call(sender: str, to: str, data: bytes) -> dict[str, str]:
    return {"from": sender, "to": to, "data": "0x" + data.hex(), "gas": _GAS}
