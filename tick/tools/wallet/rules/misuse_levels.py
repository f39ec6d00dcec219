"""Where poisoning and drains begin, and why there."""

from collections.abc import Sequence
from decimal import Decimal

DAY = 86_400

# Leading and trailing characters in common. Wallets show both ends, and forgers match as many as
# they can afford. Base58 carries half as much again in each character.
LOOSE_ENDS: dict[str, Sequence[tuple[int, int]]] = {
    "hex": ((3, 4), (4, 3), (2, 5)),
    "base58": ((4, 1), (3, 2), (2, 3), (1, 4)),
}
# With no bait to go on, a match must be rare among a thousand honest payees.
CLOSE_ENDS: dict[str, Sequence[tuple[int, int]]] = {
    "hex": ((3, 4),),
    "base58": ((4, 2), (3, 3), (2, 4)),
}
# Poisoners pay up to a few dollars, to get past wallets that hide dust.
BAIT_USD = Decimal(10)

# A read that does not reach this far back clears nothing.
LEAST_WINDOW = 7 * DAY
LATELY = 30 * DAY
# A thief works in minutes. A day also covers one who comes back for the rest.
BURST = DAY
# Less is not worth an alarm, whatever share of the wallet it is.
LEAST_LOSS_USD = Decimal(20)
# A trial payment is followed by one at least this many times as large.
TRIAL_TIMES = 10
# Percent of the wallet's value. Drainers split their take between two or three addresses, while a
# payroll's many payees each stay below the first.
MAJOR_DESTINATION = 5
SOME, MOST, NEARLY_ALL = 10, 50, 80

# A sweeper answers within a block or two, and passes on all but the fee.
SWEEP_SECONDS = 60
SWEPT_PERCENT = (50, 110)
GAS_USD = Decimal(250)
SWEEPS = 2

# Of a counterparty: it got its first money this shortly before it dealt with the wallet.
FRESH = 7 * DAY
