"""Prints the table of docs/endpoints.md.

    python -m evals.endpoints [--chain NAME] [--key none|free|paid] [--why]

It exits with 1 if a check gave a wrong stamp. NOT YET is no answer, and so no wrong one.
"""

import argparse
import sys
from itertools import groupby

from evals.endpoints.evm_chain import builtin_entry
from evals.endpoints.measure import Key, Measurement, measure_chain
from evals.endpoints.subjects import Case
from tests.sandbox.evm.profiles import PROFILES
from tick.config.chain import SOLANA

CHAINS = [SOLANA, *PROFILES]


def table(measurements: list[Measurement]) -> list[str]:
    rows = [["Chain", "Key", *(case.heading for case in Case)], ["---"] * (2 + len(Case))]
    for (chain, key), group in groupby(measurements, lambda each: (each.chain, each.key)):
        row = list(group)
        cells = (_cell([each for each in row if each.subject.case == case]) for case in Case)
        rows.append([builtin_entry(chain)["title"], key, *cells])
    return [f"| {' | '.join(row)} |" for row in rows]


def _cell(venues: list[Measurement]) -> str:
    """`LOOKS OK 12, 14; NOT YET 9`: a stamp is written once for the venues that share it."""
    return "; ".join(
        f"{stamp} {', '.join(str(each.requests) for each in same)}"
        for stamp, same in groupby(venues, lambda each: each.result.stamp)
    )


def reasons(measurement: Measurement) -> list[str]:
    subject, result = measurement.subject, measurement.result
    title = f"{measurement.chain}, {measurement.key}: {subject.case.heading} {subject.venue}"
    return [f"{title.strip()}: {result.stamp}"] + [
        f"    {check.id}: {check.summary}"
        for check in result.checks
        if check.status == "unknown" or check.severity in ("caution", "high")
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures what each chain can answer.")
    parser.add_argument("--chain", action="append", choices=CHAINS)
    parser.add_argument("--key", action="append", type=Key, choices=list(Key))
    parser.add_argument("--why", action="store_true", help="explain each stamp that falls short")
    options = parser.parse_args()
    measurements = [
        each
        for chain in options.chain or CHAINS
        for each in measure_chain(chain, options.key or list(Key))
    ]
    print(*table(measurements), sep="\n")
    short = [each for each in measurements if not each.is_right]
    for each in short if options.why else ():
        print(*reasons(each), sep="\n")
    sys.exit(any(each.result.stamp != "NOT YET" for each in short))


if __name__ == "__main__":
    main()
