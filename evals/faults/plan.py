"""Which faults go where."""

import random
from collections.abc import Iterator
from itertools import product

from evals.faults.faults import OF_A_CALL, OF_A_REQUEST
from evals.faults.network import SPARE, Injection
from evals.faults.trial import Trials

# To a client, null can be the truth: the node has no such record.
_NO_FAILURE_TO_SEE = "gives a call null"
_SWEPT = ("eth_getBalance", "eth_getTransactionCount")


def injections(trials: Trials, share: float, seed: int) -> list[Injection]:
    """That share of the faults at every place, and at least one."""
    dice = random.Random(f"{seed} {trials.subject.label}")
    return [
        injection
        for place in _places(trials)
        for injection in dice.sample(place, max(1, round(share * len(place))))
    ]


def _places(trials: Trials) -> Iterator[list[Injection]]:
    """For each request of the check and each call of a batch, all that can go wrong there."""
    for upstream, requests in trials.requests.items():
        if upstream == SPARE or (trials.spare and upstream != "node"):
            continue
        for request, methods in enumerate(requests):
            yield [
                Injection(upstream, fault, request, onward)
                for fault, onward in product(OF_A_REQUEST, (False, True))
            ]
            for call in _calls_tried(methods):
                yield [
                    Injection(upstream, fault, request, onward, call)
                    for fault, onward in product(OF_A_CALL, (False, True))
                    if not (trials.spare and fault == _NO_FAILURE_TO_SEE)
                ]


def _calls_tried(methods: list[str]) -> list[int]:
    """All, but of a search through old blocks or many wallets only the first and the last."""
    swept = [call for call, method in enumerate(methods) if method in _SWEPT]
    return [call for call in range(len(methods)) if call not in swept[1:-1]]
