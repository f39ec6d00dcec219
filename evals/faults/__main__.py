"""Checks planted tokens while each upstream in turn fails, at each request and each call.

    python -m evals.faults [--share 0.1] [--seed 0] [--only WORDS]

A verdict is wrong if a trap LOOKS OK or a clean token is FLAGGED. The other faults are an
exception, an error in the log, an answer after the deadline, a failure that outlasts the outage,
and one that a spare node did not cover. Time is simulated. It exits with 1 on any of them.
"""

import argparse
import sys
from collections import Counter

from evals.faults.subjects import evm_subjects, solana_subjects
from evals.faults.trial import Trials, injections
from tests.sandbox.evm.chain import EvmSandbox

_COLUMNS = ("faults", "same stamp", "wrong verdicts", "other faults")


def measure(trials: Trials, share: float, seed: int) -> Counter[str]:
    counts = Counter[str]()
    for injection in injections(trials, share, seed):
        outcome = trials.run(injection)
        verdict = any(wrong.startswith("stamped") for wrong in outcome.wrongs)
        same = bool(outcome.result and outcome.result.stamp == trials.subject.stamp)
        seen = (outcome.network.struck, same, verdict, bool(outcome.wrongs) and not verdict)
        counts.update(column for column, is_so in zip(_COLUMNS, seen, strict=True) if is_so)
        for wrong in outcome.wrongs:
            print(f"{trials.label} | {injection} | {wrong}", file=sys.stderr)
    return counts


def row(label: str, cells: list[object]) -> str:
    return f"{label:52}" + "".join(f"{cell:>16}" for cell in cells)


def main() -> None:
    parser = argparse.ArgumentParser(description="Checks tokens while upstreams fail.")
    parser.add_argument("--share", type=float, default=0.1, help="of the faults at each place")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the tokens whose label has these words")
    options = parser.parse_args()
    if not 0 < options.share <= 1:
        parser.error("--share must be above 0, and at most 1")
    total = Counter[str]()
    with EvmSandbox() as sandbox:
        subjects = [*evm_subjects(sandbox), *solana_subjects()]
        every = [Trials(subject) for subject in subjects]
        every += [Trials(subject, spare=True) for subject in subjects if ": plain" in subject.label]
        if not (chosen := [trials for trials in every if options.only in trials.label]):
            parser.error("no token's label has those words")
        print(row("token", [*_COLUMNS]))
        for trials in chosen:
            total += (counts := measure(trials, options.share, options.seed))
            print(row(trials.label, [counts[column] for column in _COLUMNS]), flush=True)
    print(row("all", [total[column] for column in _COLUMNS]))
    sys.exit(bool(total["wrong verdicts"] or total["other faults"]))


if __name__ == "__main__":
    main()
